"""Pictures, video, calibrations, captures, records and model files. Nothing here imports PyTorch."""
