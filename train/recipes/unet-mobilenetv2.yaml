task: disc_cup
model_type: disc_cup_unet
pretrained_encoder: mobilenetv2_100.ra_in1k
sets: {REFUGE: 0.56, ORIGA: 0.38, Drishti-GS: 0.06}
steps: 2600
batch_size: 16
learning_rate: 0.001
cup_variation: 0.35
