# The released cup model's second stage. Give it the first, from unet-mobilenetv2.yaml, with --start-from.
task: disc_cup
model_type: disc_cup_unet
config: {glaucoma_weight: 0.5}
teachers: [runs/teacher-1/model, runs/teacher-2/model, runs/teacher-3/model] # From unet-mobilenetv2-teacher.yaml.
sets: {REFUGE: 0.45, ORIGA: 0.31, Drishti-GS: 0.04, CODRAS: 0.09, ARIA: 0.05, ORVS: 0.03, DRIVE: 0.015, CHASE_DB1: 0.015}
steps: 2800
batch_size: 16
learning_rate: 0.001
cup_variation: 0.3
atrophy_share: 0.15
seed: 1
