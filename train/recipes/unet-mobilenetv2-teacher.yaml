# One school's reading, briefly trained, which transfers to other cameras better than a pooled model's.
task: disc_cup
model_type: disc_cup_unet
pretrained_encoder: mobilenetv2_100.ra_in1k
sets: {REFUGE: 1}
steps: 400
batch_size: 12
learning_rate: 0.001
cup_variation: 0.35
