# The released recipe, shortened. STARE is left out, to serve as an unseen camera.
task: vessels
model_type: vaht_bisrnet
sets: {DRIVE: 0.35, HRF: 0.37, CHASE_DB1: 0.17, ORVS: 0.06, ARIA: 0.05}
sparse_sets: [ARIA]
steps: 3000
batch_size: 6
patch_size: 256
learning_rate: 0.003
camera_strength: 0.6
