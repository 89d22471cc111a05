// DVPP is a card's unit for decoding and resizing images and video.
#error "The software NPU has no DVPP. Decode and resize on the host, with OpenCV for example."
