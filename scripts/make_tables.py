"""Writes the synthetic tables in `networks/`, shaped like the Data Mining Cups of 2002 and 2007, with payoffs."""

import numpy as np
import pandas as pd

import nnsim
from nnsim.tables.table_edits import as_table


def mailing(rng: np.random.Generator, count: int, first_id: int) -> pd.DataFrame:
    """32 attributes with gaps. A tenth of the customers cancel."""

    def one_of(*values: str) -> np.ndarray:
        shares = 1 / np.arange(2, len(values) + 2)
        return rng.choice(values, count, p=shares / shares.sum())

    rows = pd.DataFrame({"customer_id": first_id + np.arange(count)})
    rows["age"] = rng.normal(48, 15, count).clip(18, 92).round()
    rows["years_as_customer"] = np.minimum(rng.exponential(8, count), rows.age - 18).round()
    rows["household_size"] = 1 + rng.poisson(1.3, count)
    rows["consumption_kwh"] = (rng.lognormal(7.2, 0.5, count) * rows.household_size**0.7).round(-1)
    rows["tariff"], rows["payment"] = one_of("basic", "family", "green", "night"), one_of("debit", "transfer", "cash")
    rows["region"], rows["housing"] = (
        one_of("north", "south", "east", "west", "centre"),
        one_of("flat", "house", "farm"),
    )
    rows["owner"], rows["online_account"], rows["gas_too"] = (one_of("no", "yes") for _ in range(3))
    rows["complaints"], rows["reminders"], rows["moves"] = rng.poisson([0.3, 0.5, 0.4], (count, 3)).T
    rows["price_rise_percent"], rows["competitors"] = rng.gamma(3, 1.5, count).round(1), rng.integers(1, 9, count)
    wealth = rng.normal(size=count)
    areas = "purchasing_power status car_density car_age house_age town_size unemployment mail_order internet_use"
    areas += " families students pensioners firms mobility credit_risk bargain_hunting"
    for name in areas.split():
        rows[f"area_{name}"] = (5 + rng.uniform(-1.5, 1.5) * wealth + rng.normal(0, 1.5, count)).round().clip(1, 9)
    urge = (
        1.4 * np.exp(-rows.years_as_customer / 3)
        - 0.025 * rows.age
        + 0.5 * rows.complaints
        + 0.5 * (rows.payment != "debit")
        + 0.25 * rows.price_rise_percent * (rows.online_account == "yes")
        + 0.5 * np.log(rows.consumption_kwh)
        + 0.03 * rows.competitors * rows.area_bargain_hunting
        - 0.6 * (rows.gas_too == "yes")
        + rng.logistic(size=count)
    )
    for name, share in (("age", 0.08), ("household_size", 0.15), ("housing", 0.05), ("consumption_kwh", 0.02)):
        rows[name] = rows[name].mask(rng.random(count) < share)
    rows.loc[rng.random(count) < 0.06, rows.columns.str.startswith("area_")] = np.nan
    return rows.assign(cancels=np.where(urge.rank(ascending=False) <= count // 10, "yes", "no"))


def coupons(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Which of 20 earlier coupons each customer redeemed. Three quarters redeem neither A nor B."""
    tastes = rng.normal(size=(count, 3))
    used = (tastes @ rng.normal(0, 0.9, (3, 20)) + rng.logistic(size=(count, 20)) > 2).astype(int)
    liking = np.c_[tastes[:, 0] + 1.2 * used[:, 3] * used[:, 7], tastes[:, 1] * np.sign(tastes[:, 2] + 0.7) - 0.5]
    liking += rng.normal(0, 0.45, liking.shape)
    redeems = liking.max(axis=1) > np.quantile(liking.max(axis=1), 0.75)
    rows = pd.DataFrame(used, columns=[f"coupon_{k}" for k in range(1, 21)])
    return rows.assign(redeems=np.where(redeems, np.array(["A", "B"])[liking.argmax(axis=1)], "none"))


def main() -> None:
    rng = np.random.default_rng(2002)
    customers = mailing(rng, 20_000, 100_001)
    # Dealt out by rank, so that exactly 1,000 of the first 10,000 cancel.
    is_known = customers.groupby("cancels").cumcount() % 2 == 0
    tables = {
        "synthetic_mailing.csv.gz": customers[is_known],
        "synthetic_mailing_new.csv.gz": customers[~is_known].drop(columns="cancels"),
        "synthetic_coupons.csv.gz": coupons(rng, 50_000),
        "mailing_payoffs.csv": {"action": ["no offer", "offer"], "yes": [0, 43.8], "no": [72, 66.3]},
        "coupon_payoffs.csv": {
            "action": ["no coupon", "print A", "print B"],
            "A": [0, 3, -1],
            "B": [0, -1, 6],
            "none": [0, -1, -1],
        },
    }
    for name, table in tables.items():
        nnsim.save_table(as_table(table), nnsim.examples() / name)


if __name__ == "__main__":
    main()
