task: disc_cup
model_type: disc_cup_maskformer
config: {queries: 10} # Three masks need few, and few sort themselves out sooner than the usual 100.
processing: {size: 224}
pretrained_encoder: microsoft/swin-base-patch4-window7-224
sets: {REFUGE: 1}
augmentation: paper
steps: 43200 # The paper's 100 epochs of 864 crops.
batch_size: 2
optimizer: adamw
weight_decay: 0
learning_rate: 0.00015
