site_name: beamcl
site_dir: build/site
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [scripts/site_links.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: README.md
  - Using beamcl:
      - using/installing.md
      - using/command-line.md
      - using/python.md
      - using/device-arrays.md
      - using/images.md
      - using/live.md
      - using/drivers.md
      - using/scaling.md
      - troubles.md
      - glossary.md
  - Ptychography:
      - ptychography/ptycho.md
      - ptychography/ptycho-files.md
      - ptychography/ptycho-models.md
      - ptychography/ptycho-electrons.md
      - ptychography/ptycho-series.md
  - Powder and fibre diffraction:
      - diffraction/calibrate.md
      - diffraction/azint.md
      - diffraction/undistort.md
      - diffraction/pyfai.md
  - Tomography:
      - tomography/tomo.md
      - tomography/tomo-corrections.md
      - tomography/radon.md
  - Beamline optics:
      - optics/beamline.md
      - optics/trace.md
      - optics/waves.md
      - optics/fresnel1d.md
      - optics/fresnel2d.md
      - optics/propagate1d.md
  - CDI, MRI and Fourier transforms:
      - fourier/cdi.md
      - fourier/mri.md
      - fourier/fft.md
      - fourier/nufft.md
  - Reference:
      - options.md
      - performance.md
  - Methods:
      - methods/README.md
      - methods/azint.md
      - methods/calibrate.md
      - methods/cdi.md
      - methods/fft.md
      - methods/fresnel1d.md
      - methods/fresnel2d.md
      - methods/mri.md
      - methods/nufft.md
      - methods/propagate1d.md
      - methods/ptycho.md
      - methods/radon.md
      - methods/tomo.md
      - methods/trace.md
      - methods/undistort.md
      - methods/waves.md
  - Developing:
      - developing/architecture.md
      - developing/libraries.md
      - developing/writing-a-plugin.md
