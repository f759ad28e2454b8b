"""Writes validation.md and its plots. Exits with 1 if a check misses its limit.

    page.py DATA DOCS [WORD]

With a word, only the checks whose names hold it are run, and the page keeps its other sections.
"""

import re
import sys
from pathlib import Path

import matplotlib

matplotlib.use("Agg")

import benchmark_cloud  # noqa: E402
import closed_forms  # noqa: E402
import first_order  # noqa: E402
import i3rc  # noqa: E402
import measured_sky  # noqa: E402
import noise  # noqa: E402
import path_errors  # noqa: E402
import pbrt_images  # noqa: E402
import photons  # noqa: E402
import slabs  # noqa: E402
import spectra  # noqa: E402
from common import in_words, table  # noqa: E402

CHECKS = {"closed_forms": closed_forms.section, "first_order": first_order.section,
          "slabs": slabs.section, "measured_sky": measured_sky.section, "spectra": spectra.section,
          "i3rc_step": i3rc.step_section, "i3rc_measured": i3rc.measured_section,
          "pbrt": pbrt_images.section, "furnace": benchmark_cloud.furnace_section,
          "errors_orders": noise.section, "errors_scenes": path_errors.section,
          "errors_droplets": benchmark_cloud.droplets_section, "photons": photons.section}

HEAD = """# Validation

This page checks refcast's light transport against closed forms, other programs and measurements. Every
value of refcast's comes from `refcast render`.

{summary}

A ± is one standard error. A noisy difference is *met* if it lies within its limit by two standard errors,
and *missed* if it lies beyond it by 3.2. Otherwise it is *undecided*: it agrees as far as its noise can
tell, and needs more paths."""

TAIL = """## Running the checks

    make validation VALIDATION_DATA=folder

writes this page, and fails if a check is missed. It needs `python3-matplotlib`, and some CPU minutes.
`VALIDATION_EFFORT=25` multiplies the fixed numbers of paths and of scenes by 25, which leaves a fifth of
the noise, and takes more wavelengths. `ONLY=word` runs the checks whose names hold that word, and keeps the rest of the page:

{names}.

The folder's files are other people's results, and not part of refcast.

| file | holds | from |
| --- | --- | --- |
| `atmosphere/slab_radiance.csv` | `case`, `phase`, `tau_total`, `albedo`, `mu0`, `beam_irradiance`, `top_radiance`, `tau`, `mu`, `phi_deg`, `radiance` | `DISOTESTAUX.f` and `disotest.f90` of DISORT 4.0.99 |
| `atmosphere/slab_phase_legendre.csv` | `l`, `beta_haze_l`, `beta_cloud_c1`, with the factors 2l + 1 | the same |
| `atmosphere/slab_vandehulst_table35.csv` | `mu`, `reflected_radiance`, `transmitted_diffuse_radiance` | a public transcription of the book's table |
| `atmosphere/kider_sky_radiance.csv` | `time`, `sun_` and `view_` with `zenith_deg` and `azimuth_deg`, `L_360` … | spectralskylight/sky-measurements-2014 (Apache-2.0), resampled as in Bruneton's study |
| `atmosphere/kider_atmosphere.csv` | `lambda_nm`, `sun_W_m2_nm`, `rayleigh_scat_per_m`, `aerosol_ext_per_m`, `aerosol_scat_per_m`, `ground_albedo` | ebruneton/clear-sky-models (BSD-3) |
| `atmosphere/kider_published_rmse.csv` | `model`, `t10_15`, `t11_15` | that study's scores, at second hand |
| `volumes/spectral/libradtran_sky_flat.csv` | `lambda_nm`, `sun_zenith_deg`, `view_zenith_deg`, `azimuth_from_sun_deg`, `radiance_per_irradiance` | a run of libRadtran 2.0.6 |
| `volumes/i3rc/step_consensus.csv`, and those of `mmcr` and `landsat` | `exp1_Iu` …, with a row for each column of the cloud | I3RC's consensus, as mirrored in aviadlevis/mitsuba |
| `volumes/i3rc/mmcr_cell_tau.csv`, `landsat_tau.csv`, `landsat_thickness_km.csv` | the clouds, as grids with no heads | RobertPincus/i3rc-monte-carlo-model |
| `volumes/bench/cloud.json`, `lamp.json` | 32 × 32 arrays: `pbrt` and `pbrt_se`, the cloud's `optical_depth`, and the lamp's `pbrt_first_order` and `pbrt_first_order_se` | runs of pbrt-v4 5f7a606806a4 |
"""


def link_to(text):
    """The link to a section's first line, which is its heading."""
    return "#" + re.sub(r"[^\w -]", "", text.partition("\n")[0].removeprefix("## ").lower()).replace(" ", "-")


def read_page(path):
    """Each check's row in the summary and its text, by the name in the comment above that text."""
    page = path.read_text() if path.exists() else ""
    texts = re.findall(r"^<!-- (\w+) -->\n(.*?)\n\n(?=<!-- |## )", page, re.M | re.S)
    return {name: (re.search(rf"^\| (.*\({link_to(text)}\).*) \|$", page, re.M)[1].split(" | "), text)
            for name, text in texts}


def write_page(path, parts):
    names = [name for name in CHECKS if name in parts]
    summary = table(["check", "result", "limit", ""], [parts[name][0] if name in parts else [f"`{name}`", "", "", "not run"] for name in CHECKS])
    path.write_text("\n\n".join([HEAD.format(summary=summary), *(f"<!-- {name} -->\n{parts[name][1]}" for name in names),
                                 TAIL.format(names=", ".join(f"`{name}`" for name in CHECKS))]))


def main(data, docs, word=""):
    if not (data / "atmosphere/slab_radiance.csv").exists():
        sys.exit("Set VALIDATION_DATA to the folder that the end of docs/validation.md describes.")
    chosen = [name for name in CHECKS if word in name]
    if not chosen:
        sys.exit(f"No check has \"{word}\" in its name. They are {', '.join(CHECKS)}.")
    parts, has_missed = read_page(docs / "validation.md"), False
    for name in chosen:
        section = CHECKS[name](data, docs)
        check, *outcome = *section.summary, in_words(section.passed)
        print(check, *outcome, sep=" | ", flush=True)
        parts[name] = [f"[{check}]({link_to(section.text)})", *outcome], section.text
        write_page(docs / "validation.md", parts)
        has_missed |= section.passed is not None and not section.passed
    return has_missed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]))
