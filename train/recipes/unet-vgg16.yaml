task: disc_cup
model_type: disc_cup_unet
config: {encoder: vgg16, bce_weight: 0.0, glaucoma_weight: 0.0, eye_weight: 0.0}
processing: {size: 224}
pretrained_encoder: vgg16.tv_in1k
sets: {REFUGE: 1}
augmentation: paper
steps: 10800 # The paper's 100 epochs of 864 crops.
batch_size: 8
optimizer: adamw
weight_decay: 0
learning_rate: 0.0003
