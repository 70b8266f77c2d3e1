from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`visits.csv` has gaps, text, repeated patients, and dates that are out of order."""
    rng, count = np.random.default_rng(0), 200
    table = pd.DataFrame(
        {
            "date": rng.permutation(pd.date_range("2024-01-01", periods=count)),
            "patient_id": rng.integers(0, 25, count),
            "city": rng.choice([f"city {number}" for number in range(60)], count),
            "note": rng.choice(["came in late", "felt well", "pain in the arm", "well now"], count),
            "age": np.where(rng.random(count) < 0.1, np.nan, rng.normal(50, 12, count)),
            "debt": np.where(rng.random(count) < 0.1, np.nan, rng.normal(5, 2, count)),
            "income": rng.normal(3000, 800, count),
            "spend": rng.normal(0, 1, count),
            "units": rng.integers(0, 40, count),
        }
    )
    table["churn"] = (table["spend"] + rng.normal(0, 1, count) > 0.6).astype(int)
    folder = tmp_path_factory.mktemp("data")
    table.to_csv(folder / "visits.csv", index=False)
    return folder


@pytest.fixture(autouse=True)
def _beside_the_data(data_folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(data_folder)
