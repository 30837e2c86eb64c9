"""Make the simulated tables in quality/, and a rated index of each. No value here was measured.

Run it with: python sample_data/make_quality.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

from gspm import quality_index
from gspm.io.table_writer import write_table

FOLDER = Path(__file__).with_name("quality")


def significant(values: np.ndarray, digits: int = 3) -> list[float]:
    """Round as a laboratory reports."""
    return [float(f"{value:.{digits}g}") for value in values]


def groundwater(random: np.random.Generator, wells: int = 47, visits: int = 4) -> pd.DataFrame:
    """Wells that differ in salinity, farming and redox state, each visited every other year."""
    count = wells * visits

    def trait() -> np.ndarray:
        return np.repeat(random.normal(size=wells), visits) + random.normal(0, 0.35, count)

    def around(median: float, shift: np.ndarray, noise: float) -> np.ndarray:
        return median * np.exp(shift + random.normal(0, noise, count))

    salinity, farming, reducing = trait(), trait(), trait()
    calcium, magnesium = around(62, 0.3 * salinity, 0.12), around(21, 0.35 * salinity, 0.15)
    conductivity = around(720, 0.38 * salinity + 0.05 * farming, 0.06)
    iron = around(0.14, 0.55 * reducing, 0.25)
    measured = {
        "ph": 7.55 - 0.12 * reducing + random.normal(0, 0.17, count),
        "ec_us_cm": conductivity,
        "tds_mg_l": 0.64 * conductivity * random.normal(1, 0.03, count),
        "turbidity_ntu": around(0.7, 0.5 * np.log(iron / 0.14), 0.35),
        "hardness_mg_l": 2.497 * calcium + 4.118 * magnesium,
        "ca_mg_l": calcium,
        "mg_mg_l": magnesium,
        "so4_mg_l": around(95, 0.55 * salinity, 0.2),
        "po4_mg_l": around(0.12, 0.4 * farming, 0.35),
        "no3_mg_l": around(17, 0.55 * farming - 0.25 * reducing, 0.2),
        "no2_mg_l": around(0.015, 0.4 * farming + 0.2 * reducing, 0.4),
        "f_mg_l": around(0.45, 0.3 * salinity, 0.2),
        "fe_mg_l": iron,
        "mn_mg_l": around(0.045, 0.6 * reducing, 0.3),
        "cu_mg_l": around(0.011, 0.25 * farming, 0.4),
        "cr_mg_l": around(0.012, 0.3 * salinity - 0.2 * reducing, 0.35),
    }
    days = np.tile(730 * np.arange(visits), wells) + random.integers(0, 600, count)
    labels = {
        "well": np.repeat([f"W{number:02}" for number in range(1, wells + 1)], visits),
        "date": pd.Timestamp("2006-01-01") + pd.to_timedelta(days, unit="D"),
    }
    return pd.DataFrame(labels | {name: significant(values) for name, values in measured.items()})


def river(random: np.random.Generator, visits: int = 26) -> pd.DataFrame:
    """Eight stations down a river. Sewage enters above the fifth, and floods dilute it."""
    sewage_by_station = [0.03, 0.06, 0.12, 0.2, 1.0, 0.75, 0.5, 0.3]
    stations = len(sewage_by_station)
    count = stations * visits
    dates = pd.date_range("2000-02-15", periods=visits, freq=pd.DateOffset(months=6))
    flow = np.exp(0.35 * (dates.month.to_numpy() == 8) + random.normal(0, 0.25, visits))
    sewage = np.outer(1 / flow, sewage_by_station).ravel() * random.lognormal(0, 0.3, count)

    def scatter(values: np.ndarray, noise: float) -> np.ndarray:
        return values * random.lognormal(0, noise, count)

    conductivity = scatter(230 + 720 * sewage, 0.12)
    measured = {
        "ph": 7.9 - 0.6 * sewage + random.normal(0, 0.25, count),
        "ec_us_cm": conductivity,
        "cl_mg_l": scatter(14 + 130 * sewage, 0.25),
        "tds_mg_l": scatter(0.63 * conductivity, 0.05),
        "nh3_n_mg_l": scatter(0.04 + 3.2 * sewage**1.5, 0.45),
        "no3_mg_l": scatter(3 + 17 * np.sqrt(sewage), 0.35),
        "faecal_coliform_mpn_100ml": scatter(30_000 * sewage**2, 0.9),
    }
    labels = {
        "station": np.tile([f"S{number}" for number in range(1, stations + 1)], visits),
        "date": dates.repeat(stations),
    }
    return pd.DataFrame(labels | {name: significant(values) for name, values in measured.items()})


def main() -> None:
    random = np.random.default_rng(2006)
    for name, table in (("groundwater", groundwater(random)), ("river", river(random))):
        path, ratings = FOLDER / f"{name}.csv", FOLDER / f"{name}_ratings.toml"
        write_table(table, path)
        index = quality_index(path, index="rated", standard=ratings).index
        decimals = dict.fromkeys(index.filter(regex="^subindex_|^wqi$"), 2)
        write_table(index.round(decimals), FOLDER / f"{name}_index.csv")


if __name__ == "__main__":
    main()
