# This split trains on the sets' official test photographs, so the run cannot be released.
task: vessels
model_type: vaht_bisrnet
processing: {size: 512}
sets: {DRIVE: 40, CHASE_DB1: 28, STARE: 20}
split: [70, 15, 15]
augmentation: paper
steps: 1500
batch_size: 6
patch_size: 256
learning_rate: 0.003
