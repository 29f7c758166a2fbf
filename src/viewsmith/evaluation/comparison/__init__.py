"""`viewsmith compare`: models trained on one budget and scored on one test set."""
