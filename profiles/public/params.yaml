profile: public
folders: {reports: ../../reports/public, python: python, published: [published, ../../derain_models/shipped]}
machine: {device: auto, processes: 1}
track_code: false  # These runs take hours. Each names its commit, and doing one again is a deliberate act.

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
  # This public copy has the rainy files alone. The Nth clean one is the Nth of BSDS500's test photos.
  rain200l:
    path: Rain200L
    release: rain200l
    download:
      - {url: "https://github.com/Mautong/M2PN", rev: b000e9e785515d3c9a3ff36b28fd5486cec81ee8, path: datasets/test/Rain200L, keep: "**/rain-*.png", rename: "{name}"}
      - {url: "https://github.com/BIDS/BSDS500", rev: a04b7c6c3a9f0ace74bf205c72a43d32e1c72722, path: BSDS500/data/images/test, keep: "*.jpg", rename: "norain-{n}.jpg"}
  rain200h:
    path: Rain200H
    release: rain200h
    download:
      - {url: "https://github.com/Mautong/M2PN", rev: b000e9e785515d3c9a3ff36b28fd5486cec81ee8, path: datasets/test/Rain200H, keep: "**/rain-*.png", rename: "{name}"}
      - {url: "https://github.com/BIDS/BSDS500", rev: a04b7c6c3a9f0ace74bf205c72a43d32e1c72722, path: BSDS500/data/images/test, keep: "*.jpg", rename: "norain-{n}.jpg"}
  rain800:
    path: Rain800/test_syn
    release: rain800
    download:
      - {url: "https://github.com/TheLethargicOwl/Single-Image-De-Raining-Keras", rev: 8978c8439543532d6992be96f931a45776ef8239, path: dataset/rain/test_syn}
  rain800_train:
    path: Rain800/training
    release: rain800_train
    download:
      - {url: "https://github.com/TheLethargicOwl/Single-Image-De-Raining-Keras", rev: 8978c8439543532d6992be96f931a45776ef8239, path: dataset/rain/training}
  bsds500:
    path: BSDS500
    release: bsds500
    download:
      - {url: "https://github.com/BIDS/BSDS500", rev: a04b7c6c3a9f0ace74bf205c72a43d32e1c72722, path: BSDS500/data/images, keep: "*/*.jpg"}
  rain1200_sample:
    path: Rain1200-sample
    release: rain1200_sample
    download:
      - {url: "https://github.com/DenardYap/MSPFN-deraining", rev: e3600e5126b3c7aacdf11383cda311fa9f06b116, path: experiments/rain_images, keep: "*/*.jpg"}
  rain12:
    path: Rain12
    release: rain12
    rainy_half: left
    download:
      - {url: "https://github.com/hhb072/SWAL", rev: d5f9a0f79c364228e7a283da48894bb4ba669b5b, path: data/rain12_test}
  real_photos:
    path: real-photos
    download:
      - {url: "https://github.com/wwzjer/Semi-supervised-IRR", rev: dca2a894142de69e2697ab11d7645581b22d54f8, path: data/rainy_image_dataset/real_input}

synthetic:
  scattering_test: {rain: wide, source: rain100l}
  scattering_train: {rain: wide, source: bsds500}
  haze_test: {rain: haze, source: rain100l}
  haze_train: {rain: haze, source: bsds500}
  rain100_photos: {rain: none, source: rain100l}
  light_jpeg: {source: rain100l, take: 8, jpeg_quality: 85}
  light_dry: {rain: none, source: rain100l, take: 8}

test_sets:
  rain100l: {parts: [{source: rain100l}]}
  rain100h: {parts: [{source: rain100h}]}
  rain800: {parts: [{source: rain800}]}
  rain12: {parts: [{source: rain12}]}
  # Rain-I without Rain1400, and with 18 pairs of Rain1200 in place of 100.
  rain1_partial: {parts: [{source: rain1200_sample}, {source: rain800, take: 100}, {source: rain100l, take: 50}, {source: rain100h, take: 50}]}
  rain2_synthetic: {parts: [{source: scattering_test}]}
  haze_synthetic: {parts: [{source: haze_test}]}
  rain1200_sample: {parts: [{source: rain1200_sample}]}
  rain100_clean: {parts: [{source: rain100_photos}]}
  # Small fixed subsets, on which even the slowest network can be run.
  travel_light: {parts: [{source: rain100l, take: 8}]}
  travel_heavy: {parts: [{source: rain100h, take: 8}]}
  travel_rain1200: {parts: [{source: rain1200_sample, take: 6}]}
  travel_jpeg: {parts: [{source: light_jpeg}]}
  travel_dry: {parts: [{source: light_dry}]}

mixes:
  rain200_pairs:
    parts: [{source: rain200l, remix: 1}, {source: rain200h, remix: 1}]
    photos: [bsds500]
  rain200_with_rain12:  # PMG's first stage, which has seen Rain12's backgrounds and is not ranked on it
    parts: [{source: rain200l, remix: 1}, {source: rain200h, remix: 1}]
    photos: [bsds500]
    keep_leaks: [rain12]
  rain200_mostly_light:  # Under DEMO-Net's squared error, heavy rain would make nearly all of the gradient.
    parts: [{source: rain200l, remix: 1, weight: 2}, {source: rain200h, remix: 1, weight: 1}]
    photos: [bsds500]
  rain800:
    parts: [{source: rain800_train}]
    validation: 0.04
  general:
    parts: [{source: rain200l, remix: 1, weight: 6}, {source: rain200h, remix: 1, weight: 6}, {source: rain800_train, weight: 5}]
    photos: [bsds500, rain800_train]
    synthetic: {varied: 0.3, dry: 0.08, lookalike: 0.06}
    validation: 0.04
  general_edited:  # Less heavy rain, more of Rain800, and rain as image editors make it
    parts: [{source: rain200l, remix: 1, weight: 8}, {source: rain200h, remix: 1, weight: 4}, {source: rain800_train, weight: 9}]
    photos: [bsds500, rain800_train]
    synthetic: {varied: 0.26, edited: 0.12, dry: 0.08, lookalike: 0.05}
    validation: 0.04
  general_showers:  # The shipped model's last stage: faint showers, and fewer dry crops, which made it too timid
    parts: [{source: rain200l, remix: 1, weight: 9}, {source: rain200h, remix: 1, weight: 4}, {source: rain800_train, weight: 17}]
    photos: [bsds500, rain800_train]
    synthetic: {varied: 0.14, edited: 0.18, shower: 0.2, dry: 0.03, lookalike: 0.03}
    validation: 0.04
  # DEMO-Net's ablations use stored pairs alone, so that every crop has its whole image's airlight label.
  rain200_fixed: {parts: [{source: rain200l}, {source: rain200h}]}
  scattering: {parts: [{source: scattering_train}]}
  haze: {parts: [{source: haze_train}], photos: [bsds500], synthetic: {haze: 1}}

recipes:
  pmg_first: {steps: 8000, batch: 8, crop: 48, learning_rate: 8e-4, muon_rate: 4e-3, validations: 4}
  pmg: {steps: 6000, batch: 8, crop: 48, learning_rate: 4e-4, muon_rate: 2e-3, weight_decay: 0.02, validations: 4}
  pmg_rain800: {like: pmg_first, steps: 5000, weight_decay: 0.02}
  demo: {steps: 10000, batch: 8, crop: 64, learning_rate: 1e-2, muon_rate: 2e-2, weight_decay: 0.02}
  demo_last: {steps: 3000, batch: 6, crop: 96, learning_rate: 2e-3, muon_rate: 4e-3, weight_decay: 0.02, validations: 4}
  swift_first: {steps: 36000, batch: 16, crop: 64, learning_rate: 8e-4, muon_rate: 6e-3, weight_decay: 0.02}
  swift_general_first: {like: swift_first, steps: 24000, learning_rate: 6e-4, muon_rate: 4e-3}
  swift: {like: swift_first, steps: 12000, learning_rate: 2.5e-4, muon_rate: 1.5e-3}
  # On validation, wide crops help with veils and with varied rain, and not with heavy streaks.
  swift_general_second: {like: swift, steps: 18000, batch: 4, crop: 128}
  swift_general: {like: swift_general_second, steps: 14000}
  swift_rain800: {like: swift_first, steps: 10000, batch: 8, crop: 96}
  did_mdn: {steps: 8000, batch: 8, crop: 64, learning_rate: 1.5e-3, muon_rate: 7e-3, weight_decay: 0.02}
  pmg_ablation: {steps: 1000, batch: 3, crop: 96, muon_rate: 7e-3, validations: 1}
  demo_ablation: {like: demo, steps: 1200, validations: 1}

defaults: {train_set: rain200_pairs, lpips: false}  # of every run that has a recipe

runs:
  pmg_first: {method: pmg, architecture: pmg, train_set: rain200_with_rain12, recipe: pmg_first, test_sets: []}
  pmg: {start_from: pmg_first, recipe: pmg, test_sets: [rain100l, rain100h, rain12, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: true}
  demo_first: {method: demo, architecture: demo, config: {airlight_network: {channels: 4}, locator: {channels: 8}}, train_set: rain200_mostly_light, recipe: demo, test_sets: []}
  demo: {start_from: demo_first, train_set: rain200_mostly_light, recipe: demo_last, test_sets: [rain100l, rain100h, rain12, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: true}
  demo_physical: {like: demo_first, method: demo_physical, config: {anchor: 1}, test_sets: [rain100l, rain100h, rain12], lpips: false}
  swift_first: {method: swift, architecture: swift, recipe: swift_first, test_sets: []}
  swift: {start_from: swift_first, config: {pixel_weight: 0.6}, recipe: swift, test_sets: [rain100l, rain100h, rain12, rain800, rain1_partial, rain2_synthetic, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: true}
  swift_general_first: {method: swift, start_from: swift_first, config: {pixel_weight: 0.3}, train_set: general, recipe: swift_general_first, test_sets: []}
  swift_general_second: {method: swift, start_from: swift_general_first, config: {pixel_weight: 0.6}, train_set: general_edited, recipe: swift_general_second, test_sets: []}
  swift_general: {method: swift, start_from: swift_general_second, train_set: general_showers, recipe: swift_general, test_sets: [rain100l, rain100h, rain12, rain800, rain1200_sample, rain100_clean, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: true}
  pmg_rain800: {method: pmg, architecture: pmg, train_set: rain800, recipe: pmg_rain800, test_sets: [rain800]}
  demo_rain800: {like: demo_first, method: demo, train_set: rain800, test_sets: [rain800], lpips: false}
  swift_rain800: {method: swift, architecture: swift, config: {gated: false}, train_set: rain800, recipe: swift_rain800, test_sets: [rain800]}
  did_mdn: {architecture: did_mdn, recipe: did_mdn, test_sets: [rain100l, rain100h, rain12]}
  # PMG's ablations. M4 is also R3.
  pmg_m4: {architecture: pmg, config: {channels: 16}, recipe: pmg_ablation, seeds: [0, 1, 2], test_sets: [rain100h], leaderboard: false}
  pmg_m1: {like: pmg_m4, config: {networks: rain}}
  pmg_m2: {like: pmg_m4, config: {networks: rain_free}}
  pmg_m3: {like: pmg_m4, config: {networks: guided_by_rain_free}}
  pmg_m1_single_scale: {like: pmg_m1, config: {multi_scale: false}}
  pmg_m2_single_scale: {like: pmg_m2, config: {multi_scale: false}}
  pmg_m3_single_scale: {like: pmg_m3, config: {multi_scale: false}}
  pmg_m4_single_scale: {like: pmg_m4, config: {multi_scale: false}}
  pmg_r1: {like: pmg_m4, config: {dilated_entry: false}}
  pmg_r2: {like: pmg_m4, config: {physical_weight: 0}}
  pmg_authors_resampling: {like: pmg_m4, config: {resampling: max_bilinear}}
  # DEMO-Net's ablations, on additive and on scattering rain, and its dehazing
  demo_full: {architecture: demo, config: {channels: 16, airlight_network: {channels: 4}, locator: {channels: 8}}, train_set: rain200_fixed, recipe: demo_ablation, seeds: [0, 1, 2], test_sets: [rain100h], leaderboard: false}
  demo_a1: {like: demo_full, config: {airlight: labelled}}
  demo_a2: {like: demo_full, config: {airlight: untrained}}
  demo_a3: {like: demo_full, config: {airlight: frozen}}
  demo_full_scattering: {like: demo_full, method: demo_full, train_set: scattering, test_sets: [rain2_synthetic]}
  demo_a1_scattering: {like: demo_full_scattering, method: demo_a1, config: {airlight: labelled}}
  demo_a2_scattering: {like: demo_full_scattering, method: demo_a2, config: {airlight: untrained}}
  demo_a3_scattering: {like: demo_full_scattering, method: demo_a3, config: {airlight: frozen}}
  demo_physical_scattering: {like: demo_full_scattering, method: demo_physical, config: {anchor: 1}}
  demo_haze: {like: demo_full, method: demo, config: {locator: {medium: haze}}, train_set: haze, test_sets: [haze_synthetic]}
  # Methods that learn nothing
  input: {architecture: identity}
  dark_channel: {architecture: dark_channel, test_sets: [rain100l, rain100h, rain12, rain800, haze_synthetic]}
  guided_filter: {architecture: guided_filter, test_sets: [rain100l, rain100h, rain12, rain800]}
  dsc: {architecture: dsc, test_sets: [rain100l, rain100h, rain12], lpips: false}
  layer_priors: {like: dsc, architecture: layer_priors}
  # Released weights: a file for light rain and one for heavy, where the authors made both
  jorder_rain100l: {method: jorder, start_from: "jorder:rain100l", test_sets: [rain100l, rain12, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: false}
  jorder_rain100h: {method: jorder, start_from: "jorder:rain100h", test_sets: [rain100h], lpips: false}
  rescan_rain200l: {like: jorder_rain100l, method: rescan, start_from: "rescan:rain200l"}
  rescan_rain200h: {like: jorder_rain100h, method: rescan, start_from: "rescan:rain200h"}
  prn_rain100l: {like: jorder_rain100l, method: prn, start_from: "prn:rain100l"}
  prn_rain100h: {like: jorder_rain100h, method: prn, start_from: "prn:rain100h"}
  prenet_rain100l: {like: jorder_rain100l, method: prenet, start_from: "prenet:rain100l"}
  prenet_rain100h: {like: jorder_rain100h, method: prenet, start_from: "prenet:rain100h"}
  brn_rain100l: {like: jorder_rain100l, method: brn, start_from: "brn:rain100l"}
  brn_rain100h: {like: jorder_rain100h, method: brn, start_from: "brn:rain100h"}
  rpdnet_rain100l: {like: jorder_rain100l, method: rpdnet, start_from: "rpdnet:rain100l"}
  rpdnet_rain100h: {like: jorder_rain100h, method: rpdnet, start_from: "rpdnet:rain100h"}
  dfn_rain100l: {like: jorder_rain100l, method: dfn, start_from: "dfn:rain100l"}
  dfn_rain100h: {like: jorder_rain100h, method: dfn, start_from: "dfn:rain100h"}
  ddn_rain1400: {method: ddn, start_from: "ddn:rain1400", test_sets: [rain100l, rain100h, rain12, travel_light, travel_heavy, travel_rain1200, travel_jpeg, travel_dry], lpips: false}
  spanet_spa_data: {like: ddn_rain1400, method: spanet, start_from: "spanet:spa-data"}
  vrgnet_spa_data: {like: ddn_rain1400, method: vrgnet, start_from: "vrgnet:spa-data"}

ship: {swift: swift_general, pmg: pmg, demo: demo_physical}

lpips: {enabled: true}

report:
  include: {gpu: ../gpu/results}
  table: [rain100l, rain100h, rain12, rain800]
  headline: {rain800: psnr_rgb, rain100_clean: psnr_y_pooled, travel_dry: psnr_y_pooled}
  notes:
    rain200_pairs: Same test sets as published scores, another training set.
    rain200_mostly_light: DEMO-Net sees two light crops for each heavy one.
    rain800: Rain800's official training split, minus leaks and validation.
    general_showers: All leak-free data, and synthetic rain. Same test sets as published scores, another training set.
  studies:
    pmg_networks:
      title: "PMG: sub-networks and multi-scale blocks"
      test_set: rain100h
      published_test_set: rain200h
      departures: The paper trains 64 channels for 56,000 steps of 64 x 160x160 with Adam, on Rain200H's 1,800 pairs, and tests on Rain200H. Here a narrow network, of 16 channels, trains with Muon on light and heavy remixed rain for the far smaller budget shown, and is tested on Rain100H. That shows which variant starts faster, not where it would end.
      rows:
        - {run: pmg_m1, label: M1, published: pmg_m1}
        - {run: pmg_m2, label: M2, published: pmg_m2}
        - {run: pmg_m3, label: M3, published: pmg_m3}
        - {run: pmg_m4, label: M4, published: pmg_m4}
        - {run: pmg_m1_single_scale, label: M1 single-scale, published: pmg_m1_single_scale}
        - {run: pmg_m2_single_scale, label: M2 single-scale, published: pmg_m2_single_scale}
        - {run: pmg_m3_single_scale, label: M3 single-scale, published: pmg_m3_single_scale}
        - {run: pmg_m4_single_scale, label: M4 single-scale, published: pmg_m4_single_scale}
      claims: [[M4, M1], [M4, M2], [M4, M3], [M1, M1 single-scale], [M2, M2 single-scale], [M3, M3 single-scale], [M4, M4 single-scale]]
    pmg_terms:
      title: "PMG: dilated entry and physical loss"
      test_set: rain100h
      published_test_set: rain200h
      departures: The paper trains 64 channels for 56,000 steps of 64 x 160x160 with Adam, on Rain200H's 1,800 pairs, and tests on Rain200H. Here a narrow network, of 16 channels, trains with Muon on light and heavy remixed rain for the far smaller budget shown, and is tested on Rain100H. That shows which variant starts faster, not where it would end.
      rows:
        - {run: pmg_r1, label: R1, published: pmg_r1}
        - {run: pmg_r2, label: R2, published: pmg_r2}
        - {run: pmg_m4, label: R3, published: pmg_m4}
      claims: [[R3, R1], [R3, R2]]
    pmg_resampling:
      title: "PMG: what the cheaper resampling costs"
      test_set: rain100h
      rows:
        - {run: pmg_authors_resampling, label: max and bilinear}
        - {run: pmg_m4, label: average and nearest}
      claims: [[max and bilinear, average and nearest]]
    demo_additive:
      title: "DEMO-Net: the airlight's source, on additive rain"
      test_set: rain100h
      published_test_set: rain1
      departures: The paper trains on 12,000 pairs for an unstated time, and tests on Rain-I. Here a half-width network trains for the short budget shown, on additive rain that clips, where most labels are white. Its metric protocol is unstated.
      rows:
        - {run: demo_a1, label: A1, published: demo_a1}
        - {run: demo_a2, label: A2, published: demo_a2}
        - {run: demo_a3, label: A3, published: demo_a3}
        - {run: demo_full, label: full, published: demo}
      claims: [[full, A3], [A3, A2], [A2, A1]]
    demo_scattering:
      title: "DEMO-Net: the airlight's source, on scattering rain"
      test_set: rain2_synthetic
      published_test_set: rain2
      departures: The paper trains on 12,000 pairs for an unstated time, and tests on Rain-II. Here a half-width network trains for the short budget shown, and the rain of both sets is our own. Its metric protocol is unstated.
      rows:
        - {run: demo_a1_scattering, label: A1, published: demo_a1}
        - {run: demo_a2_scattering, label: A2, published: demo_a2}
        - {run: demo_a3_scattering, label: A3, published: demo_a3}
        - {run: demo_full_scattering, label: full, published: demo}
        - {run: demo_physical_scattering, label: physical}
      claims: [[full, A3], [A3, A2], [A2, A1]]
    dehazing:
      title: DEMO-Net on synthetic haze
      test_set: haze_synthetic
      rows:
        - {run: input, label: input}
        - {run: dark_channel, label: dark channel}
        - {run: demo_haze, label: DEMO-Net}
    dark_channel:
      title: The dark channel prior on rain
      test_set: rain100l
      rows:
        - {run: input, label: input}
        - {run: dark_channel, label: dark channel}
      claims: [[input, dark channel]]
  airlight:
    rain100h: {labelled: demo_a1, pretrained: demo_a3, fine-tuned: demo_full, fine-tuned at length: demo, anchored at length: demo_physical}
    rain2_synthetic: {labelled: demo_a1_scattering, pretrained: demo_a3_scattering, fine-tuned: demo_full_scattering, physical: demo_physical_scattering}
  travel:
    runs: [ddn_rain1400, jorder_rain100l, rescan_rain200l, prn_rain100l, prenet_rain100l, brn_rain100l, rpdnet_rain100l, dfn_rain100l, spanet_spa_data, vrgnet_spa_data, demo, pmg, swift, swift_general]
    test_sets: {travel_light: Light rain, travel_heavy: Heavy rain, rain12: Rain12, travel_rain1200: Rain1200, travel_jpeg: "Light, JPEG", travel_dry: Dry photos}
    note: Each column is one fixed subset for all methods, because the slowest take ten seconds for an image. The JPEG (quality 85) and dry columns are the light column's own scenes. Where a method has two files, this is the one for light rain.

gallery:
  runs: [swift_general, swift, pmg, demo]
  maps: [demo, pmg, dark_channel]
  photo_source: real_photos
  photos: ["6", "12", "18", "24", "30", "36"]
