"""Finding a camera from pairs, chessboards or measured points. Nothing here imports torch."""
