"""One step of a table library at a time, in a program that is otherwise sound."""

import pytest

from cases import codes, traced

MODEL = """
from sklearn.linear_model import Lasso
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
"""
POLARS = f"""{MODEL}
import numpy as np
import polars as pl
import polars.selectors as cs
from polars import col
shop = pl.scan_csv("shop.csv").sort("branch", "date").collect()
%s
print(cross_val_score(Lasso(), shop.drop("sold", "date"), shop["sold"], cv=TimeSeriesSplit()))
"""
POLARS_FEATURES = f"""{MODEL}
import polars as pl
import polars.selectors as cs
shop = pl.read_csv("shop.csv")
print(cross_val_score(Lasso(), %s, shop.select("sold").to_series()))
"""
PANDAS = f"""{MODEL}
import numpy as np
import pandas as pd
import pywt
import scipy
import statsmodels.api as sm
import torch
from PyEMD import CEEMDAN
from scipy import ndimage, signal, stats
from statsmodels.tsa.seasonal import STL
from vmdpy import VMD
shop = pd.read_csv("shop.csv", parse_dates=["date"], index_col="date")
rain = shop["rain"].to_numpy()
%s
print(cross_val_score(Lasso(), shop[["made"]], shop["sold"], cv=TimeSeriesSplit()))
"""
SPARK = """
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import GBTRegressor
from pyspark.sql import SparkSession, functions as F
from pyspark.sql.window import Window
shop = SparkSession.builder.getOrCreate().table("shop").withColumn("date", F.to_date("date"))
branch = Window.partitionBy("branch")
days = branch.orderBy("date")
%s
shop = VectorAssembler(inputCols=["made"], outputCol="features").transform(shop)
past, later = shop.where("date < '2021-05-01'"), shop.where("date >= '2021-05-01'")
model = GBTRegressor(labelCol="sold").fit(past)
print(RegressionEvaluator(labelCol="sold").evaluate(model.transform(later)))
"""
FORMULA = """
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from patsy import dmatrices
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
shop = pd.read_csv("shop.csv")
shop["share"] = shop["sold"] / shop["stock"]
shop["filled"] = shop["rain"].fillna(shop["rain"].mean())
fitting, checking = train_test_split(shop)
%s
print(r2_score(checking["sold"], guess))
"""


def table(program, step, cases):
    """Each line of `cases` is the code that is expected, or a dash, and what fills the step."""
    rows = (line.split(maxsplit=1) for line in cases.strip().splitlines())
    return [
        pytest.param(program % (step % code), [] if wanted == "-" else [wanted], id=code)
        for wanted, code in rows
    ]


CASES = [
    *table(
        POLARS,
        "shop = shop.with_columns(%s)",
        """
        -     col("sold").shift(1).over("branch").alias("before")
        -     col("sold").shift(1).rolling_max(5).name.prefix("top_")
        -     col("sold").rolling_mean_by("date", "7d", closed="left").alias("week")
        -     week=col("sold").mean().rolling("date", period="7d", closed="left")
        -     before=col("rain").shift(-1).over("branch", order_by="date", descending=True)
        -     col("rain").cum_sum(), col("wind").ewm_std(span=3), col("fog").forward_fill()
        -     col("rain").fill_null(strategy="forward").fill_null(strategy="backward")
        -     col("rain").cut([1, 5]), col("fog").clip(0, 1).round(2), np.log1p(col("wind"))
        -     wet=pl.when(col("rain") > 0).then(1).otherwise(0)
        -     pl.when(col("sold").shift(1) > 0).then("rain").otherwise(0)
        -     pl.lit(1).alias("one"), pl.int_range(pl.len()).alias("row")
        -     top=pl.max_horizontal("rain", "wind"), tags=col("tags").list.len()
        -     shop["readings"].list.mean().alias("usual")
        -     cs.numeric().fill_null(0), cs.string().cast(pl.Categorical)
        -     pl.exclude("sold").shift(1).name.suffix("_before")
        -     **{f"lag_{k}": col("sold").shift(k) for k in (1, 2)}
        -     [col("sold").shift(k).alias(f"lag_{k}") for k in range(1, 8)]
        -     visit=col("sold").cum_count().over("branch")
        LL101 (cs.numeric() - cs.by_name("sold")).fill_null(strategy="mean")
        LL101 (pl.exclude("sold") - pl.exclude("sold").mean()) / pl.exclude("sold").std()
        LL101 col("rain", "wind").median().over("branch").name.suffix("_usual")
        LL101 pl.when(col("rain").is_null()).then(col("rain").mean()).otherwise("rain")
        LL101 pl.coalesce("rain", pl.median("rain"))
        LL101 col("rain").rank("dense")
        LL101 col("rain").clip(upper_bound=col("rain").quantile(0.99))
        LL101 col("rain").log().qcut(5)
        LL101 shop["rain"].log().qcut(5).alias("band")
        LL101 col("rain").fill_null(col("rain").mode().first())
        LL101 col("rain").pipe(lambda rain: rain / rain.max())
        LL101 col("rain").map_batches(lambda rain: rain / rain.max())
        LL101 np.log(col("rain") / col("rain").max())
        LL101 size=pl.len().over("town")
        LL101 kinds=col("item").n_unique().over(col("town"))
        LL101 col("rain") - shop.select(col("rain").mean()).item()
        LL102 col("sold", "rain").mean().over("town").name.prefix("town_")
        LL102 col("sold").mean().over("town").name.map(lambda name: name + "_usual")
        LL102 usual=pl.mean("sold").over(["town", "item"])
        LL401 total=pl.sum_horizontal("sold", "returned")
        LL401 good=pl.when(col("sold") > 9).then(1).otherwise(0)
        LL401 shop["sold"].sqrt().alias("root")
        LL401 so_far=col("sold").cum_sum()
        LL402 col("rain").shift(-2).over("branch")
        LL402 col("rain").rolling_quantile(0.5, window_size=5, center=True)
        LL402 col("rain").fill_null(strategy="backward")
        LL402 col("rain").cum_max(reverse=True)
        LL402 col("rain").peak_max()
        LL402 col("rain").sum().rolling("date", period="3d", offset="0d")
        """,
    ),
    *table(
        POLARS,
        "shop = shop.%s",
        """
        -     sort(col("date"), descending=True).with_columns(col("rain").shift(-1)).sort("date")
        -     filter(col("rain") > 0, open=True).with_row_index().to_dummies("town")
        -     group_by_dynamic("date", every="1w").agg(col("sold").sum(), col("rain").mean())
        -     rolling("date", period="7d").agg(col("sold").last(), col("rain").mean())
        -     join_asof(pl.read_csv("w.csv").select("date", "fog"), on="date")
        LL402 join_asof(pl.read_csv("w.csv").select("date", "fog"), on="date", strategy="forward")
        LL402 upsample("date", every="1d").fill_null(strategy="backward")
        LL402 sort("date", descending=True).with_columns(col("rain").cum_sum()).sort("date")
        LL201 sample(fraction=1, shuffle=True)
        LL102 join(shop.group_by("town").agg(usual=col("sold").mean()), on="town")
        LL102 join(shop.group_by(col("town")).agg(pl.mean("sold").name.suffix("_m")), on="town")
        LL101 join(shop.group_by("town").agg(pl.len()), on="town")
        """,
    ),
    *table(
        POLARS_FEATURES,
        "shop.%s",
        """
        -     select(pl.all().exclude("sold"))
        -     select(pl.col("*").exclude(["id", "sold"]))
        -     select(pl.exclude("id", "sold").cast(pl.Float32))
        -     select(~cs.by_name("sold"))
        -     select(cs.all() - cs.by_name("sold"))
        -     select(cs.exclude("sold"))
        -     select(cs.numeric() & ~cs.by_name("sold"))
        -     select(cs.starts_with("lag_") | cs.by_name("rain"))
        -     select(pl.col("^lag_.*$"))
        -     select(pl.exclude("^so.*$"))
        -     select([name for name in shop.columns if name != "sold"])
        -     drop(pl.col("sold"))
        -     drop(cs.by_name("sold"))
        -     drop(["id", "sold"]).lazy().collect().to_numpy()
        LL401 select(pl.all())
        LL401 select(~cs.by_name("id"))
        LL401 select(cs.by_name("rain") | cs.by_name("sold"))
        LL401 select("rain", pl.col.sold)
        LL401 drop(cs.by_name("id"))
        """,
    ),
    *table(
        SPARK,
        'shop = shop.withColumn("made", %s)',
        """
        -     F.lag(shop.sold, 7).over(days)
        -     F.lead("sold").over(branch.orderBy(F.desc("date")))
        -     F.lead("sold").over(branch.orderBy(F.col("date").desc()))
        -     F.lead("sold").over(branch.orderBy(shop.date.desc()))
        -     F.sum("sold").over(days.rowsBetween(Window.unboundedPreceding, -1))
        -     F.avg("sold").over(days.rangeBetween(-span, -1))
        -     F.max("rain").over(days)
        -     F.last("rain", ignorenulls=True).over(days)
        -     F.count("sold").over(days.rowsBetween(-7, 0)) + F.row_number().over(days)
        -     F.when(F.col("rain") > 0, 1).otherwise(F.size("tags"))
        -     F.expr("lag(sold) over (order by date)")
        LL101 F.col("rain") - F.avg("rain").over(branch)
        LL101 F.count("*").over(branch)
        LL101 F.percent_rank().over(Window.orderBy("rain"))
        LL101 F.coalesce("rain", F.lit(shop.agg(F.mean("rain")).first()[0]))
        LL101 F.col("rain") / shop.approxQuantile("rain", [0.5], 0.01)[0]
        LL102 F.avg("sold").over(branch)
        LL102 F.mean(shop["sold"]).over(days.rowsBetween(-9999999, Window.unboundedFollowing))
        LL401 F.avg("sold").over(days.rowsBetween(-7, Window.currentRow))
        LL401 F.when(F.col("rain") > 0, F.col("sold")).otherwise(0)
        LL401 F.greatest("rain", "sold")
        LL401 F.expr("sold / stock")
        LL402 F.lag("rain", -1).over(days)
        LL402 F.lag("rain").over(branch.orderBy(F.desc("date")))
        LL402 F.avg("rain").over(days.rowsBetween(-3, 3))
        LL402 F.first("rain", True).over(days.rowsBetween(0, Window.unboundedFollowing))
        """,
    ),
    *table(
        SPARK,
        "shop = shop.%s",
        """
        -     selectExpr("*", "rain * 2 AS made").fillna(0).na.drop()
        LL401 selectExpr("*", "sold * 2 AS made")
        LL402 withColumns({"made": F.lead("rain").over(days)})
        LL402 select("*", F.lead("rain").over(days).alias("made"))
        LL101 fillna(shop.select(F.avg("made")).collect()[0][0], subset=["made"])
        LL102 join(shop.groupBy("town").agg(F.avg("sold").alias("made")), "town")
        LL102 join(shop.groupBy("town").mean("sold"), "town").withColumn("made", F.col("avg(sold)"))
        LL101 join(shop.groupBy("town").count().withColumnRenamed("count", "made"), "town")
        LL101 crossJoin(shop.agg(F.max("rain").alias("made")))
        -     crossJoin(shop.agg(F.max("rain").alias("top"))).withColumn("made", F.col("rain"))
        """,
    ),
    *table(
        PANDAS,
        "shop = shop.assign(made=%s)",
        """
        -     pd.col("sold").shift(1)
        -     np.log(pd.col("rain")).clip(0)
        -     shop["rain"].ffill().bfill()
        -     np.r_[np.nan, shop["sold"].values[:-1]]
        -     np.concatenate([[0, 0], shop["sold"].values[:-2]])
        -     np.pad(shop["sold"].values[:-1], (1, 0))
        -     np.cumsum(rain) + np.diff(rain, prepend=0)
        -     np.convolve(rain, np.ones(3) / 3)[: len(rain)]
        -     np.digitize(rain, np.histogram_bin_edges(rain, bins=[0, 1, 5]))
        -     np.linalg.norm(shop[["rain", "wind"]], axis=1)
        -     np.apply_along_axis(lambda row: row.max(), 1, shop[["rain", "wind"]])
        -     signal.lfilter(b, a, rain) + signal.sosfilt(sos, rain)
        -     signal.savgol_filter(shop[["nm400", "nm410", "nm420"]], 3, 1).max(axis=1)
        -     ndimage.uniform_filter1d(rain, 5, origin=2)
        -     ndimage.shift(shop["sold"], 1)
        -     shop["rain"].rolling(32).apply(lambda last: np.abs(np.fft.rfft(last)).max())
        -     [CEEMDAN()(rain[:day])[0][-1] for day in range(len(rain))]
        -     [signal.savgol_filter(rain[day - 9 : day], 5, 2)[-1] for day in range(len(rain))]
        -     sm.tsa.seasonal_decompose(rain, period=7, two_sided=False).trend
        -     sm.tsa.filters.convolution_filter(rain, [0.5, 0.5], nsides=1)
        -     sm.tsa.lagmat(shop["sold"], 3)
        LL101 pd.col("rain") / pd.col("rain").max()
        LL101 np.sqrt(pd.col("rain") / pd.col("rain").max())
        LL101 np.digitize(rain, np.histogram(rain, 5)[1])
        LL101 np.digitize(rain, np.linspace(rain.min(), rain.max(), 5))
        LL101 rain / np.linalg.norm(rain, axis=0)
        LL101 np.apply_along_axis(lambda column: column / column.max(), 0, shop[["rain"]])
        LL101 rain / stats.median_abs_deviation(rain)
        LL101 stats.gaussian_kde(rain)(rain)
        LL101 stats.ecdf(rain).cdf.evaluate(rain)
        LL101 stats.percentileofscore(rain, rain)
        LL101 scipy.cluster.vq.kmeans2(shop[["rain", "wind"]], 3)[1]
        LL101 scipy.sparse.linalg.svds(shop[["rain", "wind"]], k=1)[0]
        LL101 sm.PCA(shop[["rain", "wind"]], 1).factors
        LL101 torch.tensor(rain) / torch.std_mean(torch.tensor(rain), dim=0)[0]
        LL101 torch.tensor(rain).clamp(max=torch.quantile(torch.tensor(rain), 0.9))
        LL101 shop.eval("rain / rain.max()")
        LL101 rain - np.polyval(np.polyfit(days, rain, 1), days)
        LL101 shop[["rain", "wind"]] @ np.linalg.eigh(np.cov(shop[["rain", "wind"]].T))[1][0]
        LL101 rain - stats.norm.fit(rain)[0]
        LL101 np.unique(rain, return_counts=True)[1][codes]
        LL101 torch.nn.functional.normalize(torch.tensor(rain), dim=0)
        LL101 rain / torch.tensor(rain).norm(dim=0)
        -     torch.nn.functional.normalize(torch.tensor(shop[["rain", "wind"]].values))[:, 0]
        -     shop["rain"].rolling(9).apply(lambda last: np.polyfit(range(9), last, 1)[0])
        -     shop[["rain", "wind"]].sort_index(ascending=False).cumsum(axis=1)["wind"]
        LL402 shop[["rain", "wind"]].apply(lambda column: signal.medfilt(column))["rain"]
        LL402 scipy.interpolate.UnivariateSpline(days, rain, s=9)(days)
        LL102 pd.col("sold").groupby(pd.col("town")).transform("mean")
        LL401 pd.col("sold") * 2
        LL402 pd.col("rain").shift(-1)
        LL402 shop["rain"].ffill(limit=1).bfill()
        LL402 np.append(rain[1:], np.nan)
        LL402 np.r_[rain[2:], [0, 0]]
        LL402 np.gradient(rain)
        LL402 signal.savgol_filter(shop["sold"], 7, 2)
        LL402 signal.savgol_filter(shop[["rain", "wind"]], 7, 2, axis=0)[:, 0]
        LL402 signal.filtfilt(*signal.butter(2, 0.1), rain)
        LL402 signal.sosfiltfilt(sos, x=rain)
        LL402 signal.medfilt(rain, 5)
        LL402 signal.detrend(rain)
        LL402 np.abs(signal.hilbert(rain))
        LL402 signal.fftconvolve(rain, signal.windows.hann(9), "same")
        LL402 ndimage.median_filter(rain, 5)
        LL402 ndimage.shift(rain, -1)
        LL402 STL(shop["rain"], period=7).fit().seasonal
        LL402 sm.tsa.filters.hpfilter(shop["rain"])[1]
        LL402 sm.nonparametric.lowess(rain, np.arange(len(rain)))[:, 1]
        LL402 CEEMDAN().ceemdan(rain)[2:].sum(axis=0)
        LL402 np.sum(CEEMDAN()(rain)[1:, :], axis=0)
        LL402 VMD(rain, 2000, 0, 4, 0, 1, 1e-7)[0].T[:, 0]
        LL402 pywt.idwt(pywt.dwt(rain, "haar")[0], None, "haar")
        """,
    ),
    *table(
        PANDAS,
        "shop = shop.%s",
        """
        -     asfreq("D", method="ffill").tz_localize("UTC")
        -     resample("h").ffill()
        -     assign(made=shop[["sold"]].shift([1, 2]).sum(axis=1))
        -     assign(made=pd.col("rain") * 2).loc[pd.col("made") > 0]
        LL101 assign(wet=pd.col("rain") > 0, made=lambda day: day["wet"] - day["wet"].mean())
        LL402 resample("h").nearest()
        LL402 ffill().asfreq("h").bfill()
        LL402 reindex(pd.bdate_range("2020", "2021"), method="backfill")
        LL402 asfreq("h").interpolate("bfill")
        """,
    ),
    *table(
        FORMULA,
        "guess = %s",
        """
        -     smf.ols("np.log(sold) ~ C(town) * stock - 1", fitting).fit().predict(checking)
        -     smf.ols("sold ~ " + "+".join(["town", "stock"]), fitting).fit().predict(checking)
        -     smf.ols("sold ~ bs(stock, df=4)", fitting).fit().predict(exog=checking)
        -     smf.ols("sold ~ stock + share - share", fitting).fit().predict(checking)
        LL101 smf.rlm("sold ~ I(filled ** 2)", data=fitting).fit().predict(checking)
        LL101 smf.gee("sold ~ filled", "town", fitting).fit().predict(checking)
        LL401 sm.GLM.from_formula("sold ~ Q('share')", fitting).fit().predict(checking)
        LL203 smf.wls("sold ~ stock", shop).fit().get_prediction(checking).predicted_mean
        LL401 sm.OLS(*dmatrices("sold ~ share", fitting)).fit().predict(checking[["share"]])
        """,
    ),
]


@pytest.mark.parametrize(("program", "wanted"), CASES)
def test_a_step_is_reported_as_what_it_is(program, wanted):
    traced(program)
    assert codes(program) == wanted


def test_an_expression_that_doubles_at_each_step_is_worked_out_once():
    doubled = 'total = col("rain")\n' + "total = total + total\n" * 40
    assert codes(POLARS % f"{doubled}shop = shop.with_columns(total / total.max())") == ["LL101"]
