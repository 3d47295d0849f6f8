"""Turn a public set, as its authors distribute it, into the layout that training reads."""

from train.importers import disc_sets, vessel_sets

IMPORTERS = {
    "DRIVE": vessel_sets.drive,
    "CHASE_DB1": vessel_sets.chase_db1,
    "STARE": vessel_sets.stare,
    "REFUGE": disc_sets.refuge,
    "ORIGA": disc_sets.origa,
    "G1020": disc_sets.g1020,
}
