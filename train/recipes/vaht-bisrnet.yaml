task: vessels
model_type: vaht_bisrnet
sets: {DRIVE: 0.27, HRF: 0.31, CHASE_DB1: 0.16, STARE: 0.12, ORVS: 0.07, ARIA: 0.07}
sparse_sets: [ARIA]
steps: 3225
batch_size: 6
patch_size: 256
learning_rate: 0.003
camera_strength: 0.8
compile: true
