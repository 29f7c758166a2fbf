"""The default model: it labels the frontal picture, and lifts what stands upright onto the ground grid."""
