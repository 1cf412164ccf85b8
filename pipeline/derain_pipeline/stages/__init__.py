"""One module for each stage of `dvc.yaml`, run as `python -m derain_pipeline.stages.NAME [KEY]`."""
