"""Writing a clip like the one being read: its timing, rotation and colour tags, with its sound copied as it is."""

from typing import Any

import av
import numpy as np

COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


def _add_video(output: Any, source: Any, first: Any, *, compare: bool) -> Any:
    """An encoder for frames like `first`: VP9 for WebM, and otherwise H.264, both near transparent."""
    webm = output.format.name == "webm"
    options = {"crf": "20", "b": "0", "cpu-used": "4"} if webm else {"crf": "16", "preset": "veryfast"}
    stream = output.add_stream("libvpx-vp9" if webm else "libx264", source.guessed_rate or 30, options=options)
    sideways = first.rotation % 180 != 0
    stream.width, stream.height = (
        first.width * (1 + (compare and not sideways)),
        first.height * (1 + (compare and sideways)),
    )
    full_chroma = first.width % 2 or first.height % 2 or "444" in first.format.name or first.format.is_rgb
    stream.pix_fmt = ("yuv444p" if full_chroma else "yuv420p") + "10le" * _is_deep(first)
    stream.time_base = stream.codec_context.time_base = source.time_base
    stream.codec_context.thread_type = "AUTO"
    if source.sample_aspect_ratio:
        stream.codec_context.sample_aspect_ratio = source.sample_aspect_ratio
    for tag in () if first.format.is_rgb else COLOUR_TAGS:
        setattr(stream.codec_context, tag, getattr(first, tag))
    if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
        stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
    return stream


def _is_deep(frame: Any) -> bool:
    return frame.format.components[0].bits > 8


def rgb_format(frame: Any) -> str:
    return "rgb48le" if _is_deep(frame) else "rgb24"


class Encoder:
    """Fills the container `output`. With `compare`, each frame shows the input beside the output."""

    def __init__(self, output: Any, video: Any, copied: list[Any], first: Any, *, compare: bool) -> None:
        self.output, self.compare, self.time_base = output, compare, video.time_base
        self.stream = _add_video(output, video, first, compare=compare)
        self.copies = {each.index: output.add_stream_from_template(each) for each in copied}
        output.metadata.update(video.container.metadata)
        for each in copied:
            self.copies[each.index].metadata.update(each.metadata)
        self.durations: dict[int, int] = {}

    def copy(self, packet: Any, stream_index: int) -> None:
        """Muxing moves the packet to another stream, so the index that it was read with is given apart."""
        packet.stream = self.copies[stream_index]
        self.output.mux(packet)

    def encode(self, source: Any, rainy: Any, clean: Any) -> None:
        """Add the upright pixels of the frame `source`."""
        pixels = np.concatenate([rainy, clean], 1) if self.compare else clean
        stored = np.ascontiguousarray(np.rot90(pixels, -round(source.rotation / 90)))
        frame = av.VideoFrame.from_ndarray(stored, format=rgb_format(source))
        tags = {"dst_colorspace": source.colorspace, "dst_color_range": source.color_range}
        size = self.stream.width, self.stream.height
        frame = frame.reformat(*size, self.stream.pix_fmt, **({} if source.format.is_rgb else tags))
        frame.pts, frame.time_base = source.pts, self.time_base
        self.durations[source.pts] = source.duration
        self._mux(self.stream.encode(frame))

    def finish(self) -> None:
        self._mux(self.stream.encode())

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self.durations.pop(packet.pts, 0)
            self.output.mux(packet)
