"""The names of the figures that evaluation measures, for the About tab and the model cards."""

FIGURE_LABELS = {
    "auc_glaucoma_probability": "AUC of the probability",
    "auc_vcdr": "AUC of vCDR alone",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "vcdr_mae": "vCDR mean absolute error",
    "interval_coverage": "Coverage of the 90% interval",
    "disc_dice": "Disc Dice",
    "cup_dice": "Cup Dice",
    "disc_found": "Disc found",
    "eye_accuracy": "Side correct",
    "vessel_dice": "Vessel Dice",
    "vessel_cldice": "Vessel clDice",
    "artery_dice": "Artery Dice",
    "vein_dice": "Vein Dice",
    "graded": "Share graded",
}
