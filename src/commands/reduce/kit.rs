//! The smallest candidate, as a kit for a bug report.

use super::candidate::{Candidate, Shown};
use super::result::Fault;
use super::user_test::extension;
use crate::builtin::NamedImage;
use crate::gpu::GpuRun;
use crate::reproducer::{Kit, Part, Trial, expected_result, jit_variables, literal};

/// How the names of a kit's images start.
pub const REDUCED: &str = "reduced.";
pub const LINK_INPUT: &str = "link-input-";

/// Its first image is the result.
pub fn from_candidate(
    candidate: &Candidate,
    shown: &Shown,
    is_predicted: bool,
    run: &GpuRun,
    usual_extension: &str,
) -> Kit {
    let mut kit = Kit {
        title: format!("A reduced image with this fault: {}", shown.fault),
        device: run.gpus.first().map(|gpu| gpu.device),
        variables: jit_variables(run.machine.jit()),
        ..Kit::default()
    };
    let mut file = |start: &str, bytes: &[u8], usual| {
        kit.file(&NamedImage {
            name: format!("{start}{}", extension(bytes, usual)),
            bytes: bytes.to_vec().into(),
        })
    };
    let image = file(REDUCED, &candidate.image, usual_extension);
    let (mut work, mut parts) = match &candidate.link_inputs {
        None => (format!("load({image})"), vec![Part::File, Part::Module]),
        Some(inputs) => {
            let named = (1..)
                .zip(inputs)
                .map(|(number, it)| file(&format!("{LINK_INPUT}{number}."), it, "bin") + ", ");
            let record = format!("linked_record({image}, {}NULL)", named.collect::<String>());
            (format!("load_linked({record})"), vec![Part::File, Part::Record, Part::Linked])
        }
    };
    if let Some(kernel) = &shown.kernel {
        work = format!("look_up({work}, {})", literal(kernel));
        parts.push(Part::Lookup);
    }
    let (mut expected, mut observed) = ("it loads", shown.fault.to_string());
    let result = match &shown.fault {
        Fault::Status { code, .. } => {
            if is_predicted {
                kit.remarks.push(
                    "This refusal follows CUDA's rules, so it is no bug in the driver.".into(),
                );
                expected = "it is refused";
            }
            expected_result(Some(*code))
        }
        Fault::Crash { .. } | Fault::Hang { .. } => expected_result(None),
        Fault::Slow { seconds } => {
            work = format!("(make_context(), start_stall_timer({:.0}), {work})", seconds * 1e3);
            expected = "it loads sooner";
            "STALLED".into()
        }
        Fault::Test { .. } => {
            kit.remarks
                .push("That test shows the fault. The C program only loads the file, and expects that to work.".into());
            observed = "nothing, since it was not run".into();
            expected_result(Some(0))
        }
    };
    let label = format!("Loading {}", image.trim_matches('"'));
    kit.trials.push(Trial { label, work, parts, result, expected: expected.into(), observed });
    kit
}
