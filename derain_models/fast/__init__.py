"""The shipped `swift` on a CPU through ncnn or OpenVINO, which are faster than torch and need no time to start."""
