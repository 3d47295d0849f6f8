# The released model's second stage. Give it the first, from vaht-bisrnet.yaml, with --start-from.
task: vessels
model_type: vaht_bisrnet
config: {use_msvt: false} # In the ablation it is half of the parameters, and gains nothing.
sets: {DRIVE: 0.31, HRF: 0.33, CHASE_DB1: 0.15, STARE: 0.11, ORVS: 0.05, ARIA: 0.05}
sparse_sets: [ARIA]
steps: 6600
batch_size: 6
patch_size: 256
learning_rate: 0.002
camera_strength: 0.6
seed: 1
