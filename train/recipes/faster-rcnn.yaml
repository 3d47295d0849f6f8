task: detection
model_type: faster_rcnn_disc
pretrained_encoder: resnet50.a1_in1k
sets: {REFUGE: 0.65, ORIGA: 0.35}
augmentation: paper
steps: 19400 # The paper's 100 epochs of 1,555 photographs.
batch_size: 8
optimizer: adamw
learning_rate: 0.0005
