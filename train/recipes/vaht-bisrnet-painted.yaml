# The released model's third stage. Give it the second, from vaht-bisrnet-pruned.yaml, with --start-from.
task: vessels
model_type: vaht_bisrnet
config: {use_msvt: false}
sets: {DRIVE: 0.28, HRF: 0.32, CHASE_DB1: 0.2, STARE: 0.12, ORVS: 0.04, ARIA: 0.04}
sparse_sets: [ARIA]
steps: 16000
batch_size: 6
patch_size: 256
learning_rate: 0.002
camera_strength: 0.6
tessellated_share: 0.2
diseased_share: 0.15
seed: 2
