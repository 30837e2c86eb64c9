"""Make the simulated tables in sample_data/water. Run: python sample_data/make_water.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def lingering(random: np.random.Generator, length: int, memory: float) -> np.ndarray:
    """An autoregressive series of unit variance."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=length))


def bod_table(random: np.random.Generator) -> pd.DataFrame:
    """Twenty years of monthly samples below a town. BOD follows the organic load and algae."""
    dates = pd.date_range("2004-01-01", periods=240, freq="MS")
    summer = -np.cos(2 * np.pi * (dates.month.to_numpy() - 1.5) / 12)
    load, storms = lingering(random, 240, 0.6), lingering(random, 240, 0.2) + 0.5 * summer
    algae = np.maximum(0, summer + 0.7 * lingering(random, 240, 0.4) - 0.3 * storms)

    def measured(typical: float, change: np.ndarray, error: float) -> np.ndarray:
        return typical * np.exp(change + random.normal(0, error, 240))

    temperature = 14 + 10 * summer + random.normal(0, 1.2, 240)
    table = {
        "date": dates,
        "water_temp_c": temperature.round(1),
        "ph": (7.4 + 0.5 * algae + random.normal(0, 0.12, 240)).round(1),
        "ec_us_cm": measured(380, 0.15 * load - 0.18 * storms, 0.06).round(),
        "do_mg_l": measured(10, -0.02 * (temperature - 14) - 0.08 * load + 0.1 * algae, 0.04).round(
            1
        ),
        "cod_mg_l": measured(6, 0.3 * load + 0.15 * algae + 0.08 * storms, 0.07).round(1),
        "ss_mg_l": measured(11, 0.6 * storms + 0.2 * algae, 0.25).round(1),
        "tn_mg_l": measured(4.2, 0.25 * load - 0.2 * summer, 0.12).round(2),
        "tp_mg_l": measured(0.11, 0.3 * load + 0.3 * storms, 0.3).round(3),
        "bod_mg_l": measured(1, np.log(2 * np.exp(0.45 * load) + algae**2), 0.1).round(1),
    }
    return pd.DataFrame(table)


def conductivity_table(random: np.random.Generator) -> pd.DataFrame:
    """Thirty-six years of a monthly series. High flows dilute salts that build up slowly."""
    dates = pd.date_range("1988-01-01", periods=432, freq="MS")
    spring = np.cos(2 * np.pi * (dates.month.to_numpy() - 3) / 12)
    flow = 0.7 * spring + 0.55 * lingering(random, 432, 0.7)
    flushing = lfilter([0.6, 0.4], [1], flow)
    salts = 0.1 * lingering(random, 432, 0.8) + random.normal(0, 0.04, 432)
    table = {
        "date": dates,
        "ec_us_cm": (1800 * np.exp(salts - 0.3 * np.tanh(flushing))).round(),
        "discharge_m3_s": (35 * np.exp(flow)).round(1),
    }
    return pd.DataFrame(table)


if __name__ == "__main__":
    folder = Path(__file__).parent / "water"
    folder.mkdir(exist_ok=True)
    for name, make in {"bod": bod_table, "conductivity": conductivity_table}.items():
        make(np.random.default_rng(0)).to_csv(folder / f"{name}.csv", index=False)
