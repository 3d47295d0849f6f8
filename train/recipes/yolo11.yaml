task: detection
model_type: yolo11_disc
sets: {REFUGE: 0.36, ORIGA: 0.24, CODRAS: 0.3, Drishti-GS: 0.1}
steps: 2400
batch_size: 16
learning_rate: 0.003
