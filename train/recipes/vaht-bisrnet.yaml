task: vessels
model_type: vaht_bisrnet
config: {output_weights: [1.0, 0.3, 0.3, 0.15]}
sets: {DRIVE: 0.31, HRF: 0.33, CHASE_DB1: 0.15, STARE: 0.11, ORVS: 0.05, ARIA: 0.05}
sparse_sets: [ARIA]
steps: 12369
batch_size: 6
patch_size: 256
learning_rate: 0.003
camera_strength: 0.6
compile: true
