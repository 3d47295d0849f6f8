"""Who made each public set, and on what terms. Most of the terms are known at second hand."""

from typing import NamedTuple


class Credit(NamedTuple):
    authors: str
    terms: str


CREDITS = {
    "DRIVE": Credit("Staal et al. 2004; arteries and veins: RITE, Hu et al. 2013", "research"),
    "CHASE_DB1": Credit("Fraz et al. 2012", "research"),
    "STARE": Credit("Hoover et al. 2000", "none stated"),
    "HRF": Credit(
        "Budai et al. 2013; arteries and veins: Hemelings et al. 2019", "CC BY 4.0; arteries and veins: cite"
    ),
    "ORVS": Credit("Sarhan et al. 2020", "cite"),
    "ARIA": Credit("Farnell et al. 2008", "cite"),
    "REFUGE": Credit("Orlando et al. 2020", "research and education"),
    "ORIGA": Credit("Zhang et al. 2010", "academic research"),
    "Drishti-GS": Credit("Sivaswamy et al. 2014", "none stated"),
    "CODRAS": Credit(
        "boxes: von Csefalvay 2019; IDRiD: Porwal et al. 2018; DIARETDB1: Kauppi et al. 2007",
        "boxes: CC BY-SA 4.0; IDRiD: CC BY 4.0; DIARETDB1: none stated",
    ),
    "ACRIMA": Credit("Diaz-Pinto et al. 2019", "CC BY 4.0, unverified"),
    "G1020": Credit("Bajwa et al. 2020", "ask its authors"),
}


def data_terms() -> str:
    lines = (f"  {name} ({credit.authors}): {credit.terms}" for name, credit in CREDITS.items())
    return "\n".join(
        [
            "Weights learned from these sets are for research only, and the detector is under the AGPL-3.0.",
            "Each card names its model's sets. Check their terms, which are mostly known at second hand:",
            *lines,
        ]
    )
