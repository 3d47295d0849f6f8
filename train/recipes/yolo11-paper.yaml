task: detection
model_type: yolo11_disc
sets: {REFUGE: 0.65, ORIGA: 0.35}
augmentation: paper
steps: 19400 # The paper's 100 epochs of 1,555 photographs.
batch_size: 8
learning_rate: 0.003
