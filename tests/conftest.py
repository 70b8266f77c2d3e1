from pathlib import Path

import pytest

from scratch import Project


@pytest.fixture
def project(tmp_path: Path) -> Project:
    """An empty folder to write files into and run the real command in."""
    root = tmp_path / "project"
    root.mkdir()
    return Project(root)
