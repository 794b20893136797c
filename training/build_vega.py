"""Store the chart library that reports embed, in the versions that vl-convert draws figures with.

    npm pack vega vega-lite vega-embed && python training/build_vega.py vega*.tgz

The npm packages supply the licences. vl-convert starts V8 to make the bundle, and V8 reserves more
address space than a usual ``ulimit -v`` allows, so this isn't done when a report is written.
"""

import argparse
import gzip
import tarfile
from pathlib import Path

import vl_convert

from sensedrift.report.page import VEGA_BUNDLE

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, nargs="+")
    VEGA_BUNDLE.parent.mkdir(exist_ok=True)
    for package in parser.parse_args().packages:
        with tarfile.open(package) as archive:
            licence = archive.extractfile("package/LICENSE").read()
        VEGA_BUNDLE.with_name(f"LICENSE-{package.name.rpartition('-')[0]}").write_bytes(licence)
    VEGA_BUNDLE.write_bytes(gzip.compress(vl_convert.javascript_bundle().encode(), mtime=0))
