# Scores the weights in the package on the real sets, for the regression gate. It trains nothing.
profile: shipped
folders: {reports: ../../reports/shipped, python: python}
machine: {device: auto}

datasets:
  rain100l:
    path: Rain100L
    release: rain100l
    download:
      - {url: "https://github.com/Arvaesri/PreNet", rev: c12ee08192112e7ddd642bb70f8f93c99994cc82, path: datasets/test/Rain100L}
  rain100h:
    path: Rain100H
    release: rain100h
    download:
      - {url: "https://github.com/yuyi-sd/Robust_Rain_Removal", rev: 5962c9f6d2b4704250f893d2801d104caddc90e1, path: data/test/small}
  rain800:
    path: Rain800/test_syn
    release: rain800
    download:
      - {url: "https://github.com/TheLethargicOwl/Single-Image-De-Raining-Keras", rev: 8978c8439543532d6992be96f931a45776ef8239, path: dataset/rain/test_syn}
  rain1200_sample:
    path: Rain1200-sample
    release: rain1200_sample
    download:
      - {url: "https://github.com/DenardYap/MSPFN-deraining", rev: e3600e5126b3c7aacdf11383cda311fa9f06b116, path: experiments/rain_images, keep: "*/*.jpg"}

synthetic:
  rain100_photos: {rain: none, source: rain100l}

test_sets:
  rain100l: {parts: [{source: rain100l}]}
  rain100h: {parts: [{source: rain100h}]}
  rain800: {parts: [{source: rain800}]}
  rain1200_sample: {parts: [{source: rain1200_sample}]}
  rain100_clean: {parts: [{source: rain100_photos}]}

runs:  # PMG is the slowest, so it is scored on 5 of each set.
  input: {architecture: identity, lpips: false}
  swift: {start_from: swift, train_set: general_showers, lpips: false}
  demo: {start_from: demo, train_set: rain200_mostly_light, lpips: false, test_sets: [rain100l, rain100h]}
  pmg: {like: demo, start_from: pmg, train_set: rain200_pairs, take: 5}

lpips: {enabled: false}
report: {headline: {rain800: psnr_rgb, rain100_clean: psnr_y_pooled}}
