//! The library against what an H100 with driver 580.178.04 was seen to do, and against NVIDIA's
//! documented rules for other GPUs and drivers.

#![allow(clippy::unwrap_used)]

use cuprobe::image::{Cubin, Fatbin, Ptx};
use cuprobe::predict::{Jit, Platform, predict};
use cuprobe::target::{Capability, Driver, Form, Gpu, Suffix, Target, Toolkit};

const HOPPER: Capability = Capability::new(9, 0);

fn built_in(name: &str) -> Vec<u8> {
    cuprobe::builtin::images(HOPPER)
        .into_iter()
        .find(|image| image.name == name)
        .unwrap()
        .bytes
        .into_owned()
}

fn platform(gpu: &str, driver: &str) -> Platform {
    Platform::new(gpu.parse::<Gpu>().unwrap().capability).with_driver(driver.parse().unwrap())
}

fn code_on_h100(bytes: &[u8]) -> Option<i32> {
    predict(bytes, &platform("h100", "580.178.04")).code()
}

fn patched(name: &str, offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut image = built_in(name);
    image[offset..][..bytes.len()].copy_from_slice(bytes);
    image
}

#[test]
fn every_compiled_image_says_what_its_name_says() {
    let images = cuprobe::builtin::images(HOPPER);
    assert!(images.len() > 150);
    for image in &images {
        let [form, toolkit, target] = image.name.split('/').collect::<Vec<_>>()[..] else {
            continue;
        };
        let mut target: Target = target.parse().unwrap();
        if form == "ptx" {
            let ptx = Ptx::parse(&image.bytes).unwrap();
            assert_eq!((ptx.target(), ptx.check()), (Ok(target), Ok(())), "{}", image.name);
            continue;
        }
        if target.suffix == Suffix::Family {
            target.suffix = Suffix::None;
        }
        let cubin = Cubin::parse(&image.bytes).unwrap();
        assert_eq!(
            (cubin.target(), cubin.toolkit()),
            (Ok(target), toolkit.parse().ok()),
            "{}",
            image.name
        );
    }
}

#[test]
fn compressed_entries_expand_to_the_cubins_that_were_packed() {
    for name in ["fatbin/lz4-cubins", "fatbin/zstd-cubins"] {
        let bytes = built_in(name);
        let mut entries = Fatbin::parse(&bytes).unwrap().entries().map(Result::unwrap);
        let entry = entries.find(|entry| entry.target() == Some(Target::cubin(HOPPER))).unwrap();
        assert!(entry.compression().is_some());
        assert_eq!(*entry.payload().unwrap(), built_in("cubin/12.9/sm_90"));
    }
}

#[test]
fn damaged_cubins() {
    for name in ["cubin/12.9/sm_90", "cubin/13.5/sm_90"] {
        let whole = built_in(name);
        for (length, code) in [
            (0, 200),
            (16, 200),
            (40, 999),
            (64, 200),
            (whole.len() / 2, 200),
            (whole.len() - 8, 0),
        ] {
            assert_eq!(code_on_h100(&whole[..length]), Some(code), "{name} cut at {length}");
        }
        assert_eq!(code_on_h100(&patched(name, 4, &[1])), Some(999), "32-bit");
        assert_eq!(code_on_h100(&patched(name, 0x12, &[62])), Some(200), "for x86-64");
        assert_eq!(code_on_h100(&patched(name, 0x2d, &[1])), None, "wild section table");
    }
    assert_eq!(code_on_h100(&patched("cubin/13.5/sm_90", 7, &[0])), Some(209), "wrong OS ABI");
    assert_eq!(
        code_on_h100(&built_in("cubin/12.9/sm_80")[..200]),
        Some(209),
        "the target comes first"
    );
}

#[test]
fn damaged_fatbins() {
    let several = built_in("fatbin/cubins-only");
    assert_eq!(
        code_on_h100(&several[..several.len() / 2]),
        None,
        "the driver steps by zero for ever"
    );
    assert_eq!(code_on_h100(&patched("fatbin/cubins-only", 4, &[2])), Some(200), "version");
    assert_eq!(code_on_h100(&patched("fatbin/cubins-only", 8, &[0; 8])), Some(209), "no entries");
    assert_eq!(code_on_h100(&patched("fatbin/zstd-ptx", 16, &[0, 1])), Some(209), "joined");
    let zstd = built_in("fatbin/zstd-ptx");
    assert_eq!(code_on_h100(&zstd[..zstd.len() - 40]), Some(999));
}

#[test]
fn edited_ptx() {
    let ptx = String::from_utf8(built_in("ptx/11.8/compute_80")).unwrap();
    for (from, to, code) in [
        ("\n", "\r\n", 0),
        ("//\n// Gen", "/* a\nb */ // Gen", 0),
        ("sm_80", "sm_20", 0),
        ("sm_80", "compute_80, texmode_independent", 0),
        (".address_size 64", "", 0),
        ("//\n// Gen", "\u{feff}// Gen", 200),
        (".version 7.8", "", 200),
        (".version 7.8", ".version 7.9", 222),
        (".version 7.8", ".version 9.1", 222),
        (".version 7.8", ".version 6.5", 218),
        (".target sm_80", "", 218),
        ("sm_80", "sm_85", 218),
        ("sm_80", "sm_80a", 218),
        ("sm_80", "sm_90a", 218),
        ("size 64", "size 32", 218),
        ("Generated", "Généré", 218),
        ("%tid.x;", "%tid.x", 218),
        ("ret;", "ret", 218),
        ("ret;", "this is not ptx;", 218),
        ("ret;", "ret; }", 218),
        (".visible", ".frob", 218),
    ] {
        assert!(ptx.contains(from));
        assert_eq!(
            code_on_h100(ptx.replace(from, to).as_bytes()),
            Some(code),
            "{from:?} as {to:?}"
        );
    }
}

#[test]
fn other_gpus_and_drivers() {
    for (name, gpu, driver, expected) in [
        ("cubin/11.8/sm_80", "rtx3090", "470", Ok("sm_80")),
        ("cubin/11.8/sm_86", "a100", "470", Err(209)),
        ("cubin/12.9/sm_80", "a100", "525.60.13", Ok("sm_80")),
        ("cubin/13.5/sm_80", "a100", "575", Err(200)),
        ("ptx/12.9/compute_80", "a100", "570", Err(222)),
        ("ptx/12.9/compute_90a", "rtx5090", "580", Err(218)),
        ("ptx/12.9/compute_100f", "b300", "580", Ok("compute_100f")),
        ("ptx/oldest/compute_30", "gtx680", "390", Ok("compute_30")),
        ("fatbin/family-cubins", "gb10", "580", Ok("sm_121f")),
        ("cubin/12.9/sm_120a", "gb10", "580", Err(209)),
        ("ptx/12.9/compute_100a", "b300", "580", Err(218)),
        ("fatbin/several-ptx", "a100", "580", Ok("compute_75")),
        ("fatbin/zstd-cubins", "a100", "535", Err(200)),
        ("fatbin/zstd-cubins", "a100", "550", Ok("sm_80")),
    ] {
        let prediction = predict(&built_in(name), &platform(gpu, driver));
        let outcome = prediction.outcome.map_err(|refusal| refusal.code().unwrap());
        assert_eq!(
            outcome,
            expected.map(|target| target.parse().unwrap()),
            "{name} on {gpu}, {driver}"
        );
    }
}

#[test]
fn the_oldest_driver_is_the_first_that_loads_it() {
    let mut refusals = 0;
    for gpu in Gpu::well_known() {
        let platform = Platform::new(gpu.capability);
        for image in cuprobe::builtin::images(gpu.capability) {
            let on = |driver| predict(&image.bytes, &platform.with_driver(driver)).outcome;
            let prediction = predict(&image.bytes, &platform);
            let (Ok(_), Some(oldest)) = (&prediction.outcome, prediction.oldest_driver) else {
                continue;
            };
            assert_eq!(on(oldest), prediction.outcome, "{} on {gpu}", image.name);
            let mut drivers = Toolkit::all().iter().map(|toolkit| Driver::for_cuda(toolkit.cuda));
            let previous = drivers.rfind(|driver| driver.cuda < oldest.cuda);
            // A driver that does not know the GPU is never asked to load anything.
            let knows_it = |driver: &Driver| Some(driver.cuda) >= gpu.capability.first_cuda();
            if let Some(driver) = previous.filter(knows_it) {
                assert!(on(driver).is_err(), "{} loads on {gpu} with {driver}", image.name);
                refusals += 1;
            }
        }
    }
    assert!(refusals > 100, "{refusals}");
    let oldest = |name| {
        predict(&built_in(name), &platform("a100", "450")).oldest_driver.unwrap().to_string()
    };
    assert_eq!(oldest("ptx/12.9/compute_80"), "driver 575.51.03 (CUDA 12.9)");
    assert_eq!(oldest("cubin/12.9/sm_80"), "driver 525.60.13 (CUDA 12.0)");
}

#[test]
fn a_driver_is_named_for_a_refused_image_only_if_it_would_load_it() {
    let mut named = 0;
    for gpu in Gpu::well_known() {
        for image in cuprobe::builtin::images(gpu.capability) {
            let on =
                |driver| predict(&image.bytes, &Platform::new(gpu.capability).with_driver(driver));
            for driver in ["450", "535", "580"] {
                let prediction = on(driver.parse().unwrap());
                if let (Err(_), Some(oldest)) = (&prediction.outcome, prediction.oldest_driver) {
                    assert!(on(oldest).outcome.is_ok(), "{} on {gpu}, {driver}", image.name);
                    named += 1;
                }
            }
        }
    }
    assert!(named > 100, "{named}");
}

#[test]
fn only_the_number_one_switches_a_jit_setting_on() {
    let form_chosen = |value: &str| {
        let jit = Jit::from_variables(|name| (name == "CUDA_FORCE_PTX_JIT").then(|| value.into()));
        predict(&built_in("fatbin/cubins-and-ptx"), &Platform::new(HOPPER).with_jit(jit))
            .outcome
            .unwrap()
            .form
    };
    assert_eq!(["1", "01"].map(form_chosen), [Form::Ptx; 2]);
    assert_eq!(["", "0", "2", "true"].map(form_chosen), [Form::Cubin; 4]);
}
