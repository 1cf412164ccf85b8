# The stages of every profile. The folders under profiles/ link to this file, and differ in their params.yaml alone.
stages:
  check_params:
    cmd: ${folders.python} -m derain_pipeline.stages.check_params
    deps: [params.yaml]
    outs:
      - data/found/params.ok: {persist: true}
      - data/synthetic/params.ok: {persist: true}

  find:
    foreach: ${datasets}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.find ${key}
      always_changed: true  # The files lie outside the workspace. This only looks at their names, sizes and dates.
      deps: [data/found/params.ok]
      outs:
        - data/found/${key}.txt: {persist: true}

  synthesise:
    foreach: ${synthetic}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.synthesise ${key}
      params: ["synthetic.${key}"]
      deps:
        - data/found
        - ${folders.pipeline}/stages/synthesise.py
        - ${folders.pipeline}/rain
        - ${folders.models}/scattering.py
      outs: ["data/synthetic/${key}"]

  shard_test:
    foreach: ${test_sets}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.shard_test ${key}
      params: ["test_sets.${key}"]
      deps:
        - data/found
        - data/synthetic
        - ${folders.pipeline}/stages/shard_test.py
        - ${folders.benchmarks}/data
      outs:
        - data/shards/test/${key}
        - manifests/test/${key}.csv: {cache: false}

  audit:
    cmd: ${folders.python} -m derain_pipeline.stages.audit
    params: [test_sets, mixes]
    deps:
      - data/found
      - data/synthetic
      - ${folders.pipeline}/stages/audit.py
      - ${folders.benchmarks}/data
      - ${folders.benchmarks}/leaks
    outs:
      - results/audit.json: {cache: false}

  shard_train:
    foreach: ${mixes}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.shard_train ${key}
      params: ["mixes.${key}"]
      deps:
        - data/found
        - data/synthetic
        - results/audit.json
        - ${folders.pipeline}/stages/shard_train.py
        - ${folders.benchmarks}/data
      outs:
        - data/shards/train/${key}
        - data/seen/${key}.json
        - manifests/train/${key}.csv: {cache: false}

  locate_rain:
    foreach: ${airlights}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.locate_rain ${key}
      params: ["airlights.${key}.locator", "recipes.${item.locator.recipe}"]
      deps:
        - data/shards/train/${key}
        - ${folders.pipeline}/training
        - ${folders.pipeline}/rain
        - ${folders.models}/architectures/locator.py
        - ${folders.models}/layers.py
        - ${folders.models}/network.py
      outs: ["weights/airlight/${key}/locator.safetensors", "weights/airlight/${key}/locator.json"]

  label_airlight:
    foreach: ${airlights}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.label_airlight ${key}
      deps:
        - data/shards/train/${key}
        - weights/airlight/${key}/locator.safetensors
        - ${folders.pipeline}/stages/label_airlight.py
        - ${folders.models}/architectures/locator.py
        - ${folders.models}/scattering.py
      outs: ["data/shards/labels/${key}.json"]

  pretrain_airlight:
    foreach: ${airlights}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.pretrain_airlight ${key}
      params: ["airlights.${key}.network", "recipes.${item.network.recipe}"]
      deps:
        - data/shards/train/${key}
        - data/shards/labels/${key}.json
        - ${folders.pipeline}/training
        - ${folders.models}/architectures/airlight.py
        - ${folders.models}/layers.py
        - ${folders.models}/network.py
      outs: ["weights/airlight/${key}/airlight.safetensors", "weights/airlight/${key}/airlight.json"]

  train:
    foreach: ${runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.train ${key}
      params:
        - runs.${key}.architecture
        - runs.${key}.config
        - runs.${key}.train_set
        - runs.${key}.recipe
        - runs.${key}.seeds
        - recipes.${item.recipe}
      deps:
        - data/shards/train/${item.train_set}
        - ${folders.pipeline}/stages/train.py
        - ${folders.pipeline}/networks.py
        - ${folders.pipeline}/training
        - ${folders.pipeline}/rain
        - ${folders.models}/layers.py
        - ${folders.models}/network.py
        - ${folders.models}/architectures/${item.architecture}.py
        - ${folders.models}/resampling.py
      outs: ["weights/runs/${key}"]

  train_airlight:
    foreach: ${airlight_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.train ${key}
      params:
        - airlight_runs.${key}.architecture
        - airlight_runs.${key}.config
        - airlight_runs.${key}.train_set
        - airlight_runs.${key}.recipe
        - airlight_runs.${key}.seeds
        - recipes.${item.recipe}
      deps:
        - data/shards/train/${item.train_set}
        - ${folders.pipeline}/stages/train.py
        - ${folders.pipeline}/networks.py
        - ${folders.pipeline}/training
        - ${folders.pipeline}/rain
        - ${folders.models}/layers.py
        - ${folders.models}/network.py
        - ${folders.models}/architectures/${item.architecture}.py
        - ${folders.models}/resampling.py
        - ${folders.models}/scattering.py
        - weights/airlight/${item.train_set}/locator.safetensors
        - weights/airlight/${item.train_set}/airlight.safetensors
      outs: ["weights/runs/${key}"]

  train_continued:
    foreach: ${continued_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.train ${key}
      params:
        - continued_runs.${key}.config
        - continued_runs.${key}.train_set
        - continued_runs.${key}.recipe
        - continued_runs.${key}.seeds
        - recipes.${item.recipe}
      deps:
        - data/shards/train/${item.train_set}
        - weights/runs/${item.start_from}  # which depends on all the code that training does
      outs: ["weights/runs/${key}"]

  train_own:
    foreach: ${own_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.train ${key}
      params:
        - own_runs.${key}.network
        - own_runs.${key}.config
        - own_runs.${key}.train_set
        - own_runs.${key}.recipe
        - own_runs.${key}.seeds
        - recipes.${item.recipe}
      deps:
        - data/shards/train/${item.train_set}
        - ${folders.pipeline}/stages/train.py
        - ${folders.pipeline}/networks.py
        - ${folders.pipeline}/training
        - ${folders.pipeline}/rain
        - ${folders.models}/layers.py
        - ${folders.models}/network.py
        - ${item.file}
      outs: ["weights/runs/${key}"]

  evaluate:
    foreach: ${runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["runs.${key}"]
      deps: &trained
        - weights/runs/${key}
        - data/seen/${item.train_set}.json
        - data/shards/test
        - ${folders.pipeline}/stages/evaluate.py
        - ${folders.benchmarks}/metrics.py
        - ${folders.models}/inference.py
      outs: &evaluated
        - outputs/${key}
        - results/runs/${key}.json: {cache: false}
      metrics: &means
        - results/means/${key}.json: {cache: false}

  evaluate_airlight:
    foreach: ${airlight_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["airlight_runs.${key}"]
      deps: *trained
      outs: *evaluated
      metrics: *means

  evaluate_continued:
    foreach: ${continued_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["continued_runs.${key}"]
      deps: *trained
      outs: *evaluated
      metrics: *means

  evaluate_own:
    foreach: ${own_runs}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["own_runs.${key}"]
      deps: *trained
      outs: *evaluated
      metrics: *means

  evaluate_baseline:
    foreach: ${baselines}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["baselines.${key}"]
      deps:
        - ${folders.models}/architectures/${item.architecture}.py
        - ${folders.models}/layers.py
        - ${folders.models}/patches.py
        - ${folders.models}/scattering.py
        - data/shards/test
        - ${folders.pipeline}/stages/evaluate.py
        - ${folders.benchmarks}/metrics.py
        - ${folders.models}/inference.py
      outs: *evaluated
      metrics: *means

  evaluate_imported:
    foreach: ${imported}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.evaluate ${key}
      params: ["imported.${key}"]
      deps:
        - ${item.path}
        - ${folders.benchmarks}/matching.py
        - data/shards/test
        - ${folders.pipeline}/stages/evaluate.py
        - ${folders.benchmarks}/metrics.py
        - ${folders.models}/inference.py
      outs: *evaluated
      metrics: *means

  ship:
    foreach: ${ship}
    do:
      cmd: ${folders.python} -m derain_pipeline.stages.ship ${key}
      deps: ["weights/runs/${item}", "${folders.pipeline}/stages/ship.py"]
      outs: ["weights/shipped/${key}.safetensors"]

  lpips:
    cmd: ${folders.python} -m derain_pipeline.stages.lpips
    params: [lpips]
    deps: [results/runs, outputs, "${folders.pipeline}/stages/lpips.py"]
    outs:
      - results/lpips.json: {cache: false, persist: true}  # Its entries are keyed by the hash of the pixels scored.
    metrics:
      - results/lpips_means.json: {cache: false}

  cost:
    cmd: ${folders.python} -m derain_pipeline.stages.cost
    params: [runs, airlight_runs, continued_runs, own_runs, baselines, imported]
    deps:
      - results/runs
      - ${folders.pipeline}/stages/cost.py
      - ${folders.models}/inference.py
    outs:
      - results/costs.json: {cache: false}

  report:
    cmd: ${folders.python} -m derain_pipeline.stages.report
    params: [report, runs, airlight_runs, continued_runs, own_runs, baselines, imported]
    deps: [results, "${folders.pipeline}/stages/report.py", "${folders.benchmarks}/reports"]
    outs:
      - ${folders.reports}/leaderboard.csv: {cache: false}
      - ${folders.reports}/leaderboard.md: {cache: false}
      - ${folders.reports}/leaderboard.tex: {cache: false}
      - ${folders.reports}/ablations.md: {cache: false}
      - ${folders.reports}/ablations.tex: {cache: false}
      - ${folders.reports}/leaks.md: {cache: false}
      - ${folders.reports}/plots: {cache: false}

  gallery:
    cmd: ${folders.python} -m derain_pipeline.stages.gallery
    params: [report, gallery]
    deps: [results, outputs, "${folders.pipeline}/stages/gallery.py", "${folders.benchmarks}/reports"]
    outs:
      - ${folders.reports}/index.html: {cache: false}
      - ${folders.reports}/maps.png: {cache: false}
