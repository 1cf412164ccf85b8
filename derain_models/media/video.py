"""Deraining a clip frame by frame. Timing and rotation are kept, and sound and subtitles are copied as they are."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from tqdm import tqdm

from derain_models.errors import ModelError
from derain_models.files import replacing
from derain_models.inference import Derainer
from derain_models.media.overlap import ahead

MAX_SIDE = 8192
DEPTH = 4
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


def _contents(clip: Any, video: Any, copied: list[Any]) -> Iterator[Any]:
    """Frames of the picture and packets of the other streams, in the file's order."""
    packets = 0
    for packet in clip.demux(video, *copied):
        if packet.stream is video:
            packets += packet.size > 0
            yield from packet.decode()
        elif packet.size:
            yield packet
    if "mp4" in clip.format.name and packets < video.frames:
        raise ModelError(f"{clip.name}: cut short, after {packets} of its {video.frames} frames")


def _upright(item: Any) -> Any:
    if isinstance(item, av.Packet):
        return None
    return np.rot90(item.to_ndarray(format="rgb48le" if _is_deep(item) else "rgb24"), round(item.rotation / 90))


def _transcode(clip: Any, output: Any, derainer: Derainer, compare: bool, bar: "tqdm[Any]") -> None:
    video = clip.streams.video[0]
    video.thread_type = "AUTO"
    with av.open(clip.name) as again:
        first = next(again.decode(video=0), None)
    if first is None:
        raise ModelError(f"{clip.name}: has no frames")
    stream = _add_video(output, video, first, compare=compare)
    copied = [*clip.streams.audio, *clip.streams.subtitles]
    copies = {each.index: output.add_stream_from_template(each) for each in copied}
    output.metadata.update(clip.metadata)
    for each in copied:
        copies[each.index].metadata.update(each.metadata)
    durations: dict[int, int] = {}

    def derained() -> Iterator[tuple[Any, Any]]:
        for item, decoding in ahead(_upright, _contents(clip, video, copied), DEPTH, 1):
            if (rainy := decoding.result()) is None:
                yield item, None
                continue
            clean = derainer(rainy[None])["clean"][0]
            bar.update()
            yield item, np.concatenate([rainy, clean], 1) if compare else clean

    def mux(packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = durations.pop(packet.pts, 0)
            output.mux(packet)

    def encode(job: tuple[Any, Any]) -> None:
        item, pixels = job
        if pixels is None:
            item.stream = copies[item.stream.index]
            output.mux(item)
            return
        stored = np.ascontiguousarray(np.rot90(pixels, -round(item.rotation / 90)))
        frame = av.VideoFrame.from_ndarray(stored, format="rgb48le" if _is_deep(item) else "rgb24")
        tags = {} if item.format.is_rgb else {"dst_colorspace": item.colorspace, "dst_color_range": item.color_range}
        frame = frame.reformat(stream.width, stream.height, stream.pix_fmt, **tags)
        frame.pts, frame.time_base = item.pts, video.time_base
        durations[item.pts] = item.duration
        mux(stream.encode(frame))

    for _, encoding in ahead(encode, derained(), DEPTH, 1):
        encoding.result()
    mux(stream.encode())


def derain(source: Path, target: Path, derainer: Derainer, *, compare: bool = False, progress: bool = True) -> None:
    """With `compare`, the clip shows the input beside the output."""
    try:
        with av.open(str(source.resolve())) as clip:
            if not clip.streams.video:
                raise ModelError(f"{source}: has no picture")
            video = clip.streams.video[0]
            if max(video.width, video.height) > MAX_SIDE:
                raise ModelError(
                    f"{source}: {video.width}x{video.height} is past the limit of {MAX_SIDE} pixels a side"
                )
            bar = tqdm(desc=source.name, total=video.frames or None, unit="frame", disable=None if progress else True)
            with bar, replacing(target) as partial, av.open(str(partial.resolve()), "w") as output:
                _transcode(clip, output, derainer, compare, bar)
    except ModelError:
        raise
    except (av.FFmpegError, ValueError) as error:
        cause = error.strerror if isinstance(error, av.FFmpegError) else error
        raise ModelError(f"{source}: cannot be derained into {target.name}: {cause}") from None
