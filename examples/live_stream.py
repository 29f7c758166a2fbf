"""Top views of a live camera, one frame at a time.

python examples/live_stream.py 0          # the first camera, or a video's name
"""

import sys

import cv2

from viewsmith import BirdsEye, CameraHints


def main(source: str) -> None:
    camera = cv2.VideoCapture(int(source) if source.isdigit() else source)
    eye, stream = BirdsEye(CameraHints(height_m=1.5)), None
    while (grabbed := camera.read())[0]:
        frame = cv2.cvtColor(grabbed[1], cv2.COLOR_BGR2RGB)
        stream = stream or eye.follow([frame])  # the rest of the camera is estimated once
        ahead = [vehicle.ahead_m for vehicle in stream(frame).vehicles if abs(vehicle.right_m) < 1.5]
        print(f"vehicle {min(ahead):.1f} m ahead" if ahead else "no vehicle seen in this lane")


if __name__ == "__main__":
    main(sys.argv[1])
