//! Finds the fault, confirms it, and shrinks the module that has it.

use super::candidate::{Candidate, Outcome, Purpose, Shown};
use super::expected::ExpectedRefusal;
use super::images;
use super::input::{self, Input};
use super::result::Ending;
use super::search::{Progress, Search};
use super::trials::Trials;
use crate::image::binary::{Binary, kernel_names, short_kernel_name};
use crate::predict::binary::predict_modules;
use crate::predict::{Platform, predict};
use crate::text::count;

const MAX_KERNELS_NAMED: usize = 5;

pub enum Mode {
    Driver { platform: Platform, is_about_time: bool },
    UserTest,
}

#[derive(Default)]
pub struct Reduction {
    /// `None` until the fault has been confirmed.
    pub smallest: Option<(Candidate, Shown)>,
    pub module_offset: Option<usize>,
    pub kernels: Vec<String>,
    /// The user's test exits 0 for an empty file too.
    pub test_takes_anything: bool,
    pub expected: Option<ExpectedRefusal>,
}

impl Reduction {
    /// What it has learnt stays in `self`, however it ends.
    pub fn run(
        &mut self,
        input: &Input,
        mode: &Mode,
        trials: &mut Trials,
        progress: Progress,
    ) -> Result<(), Ending> {
        let start = self.first_fault(input, mode, trials)?;
        if let (Mode::Driver { platform, .. }, true) = (mode, input.is_an_image) {
            self.expected =
                ExpectedRefusal::new(&start.1.fault, predict(&input.bytes, platform), *platform, 0);
        }
        let mut search = Search::new(trials, start, progress);
        search.confirm()?;
        let shrunk = self.shrink(input, mode, &mut search).and_then(|()| search.confirm());
        self.smallest = Some(search.smallest);
        shrunk
    }

    fn first_fault(
        &mut self,
        input: &Input,
        mode: &Mode,
        trials: &mut Trials,
    ) -> Result<(Candidate, Shown), Ending> {
        let (Mode::Driver { platform, is_about_time }, false) = (mode, input.is_an_image) else {
            return match trials.run(&[&input.whole()], Purpose::Find)?.swap_remove(0) {
                Outcome::Faulty(shown) => Ok((input.whole(), shown)),
                Outcome::Sound(instead) => Err(Ending::NoFault { instead }),
            };
        };
        let binary = Binary::read(&input.bytes);
        let suspects = input::suspects(&binary, platform, *is_about_time);
        let mut untried = suspects.len();
        for modules in suspects.chunks(trials.jobs()) {
            let batch: Vec<_> = modules.iter().map(|it| input::as_loaded(&binary, it)).collect();
            let outcomes = trials.run(&Vec::from_iter(&batch), Purpose::Find)?;
            for ((module, candidate), outcome) in modules.iter().zip(batch).zip(outcomes) {
                untried -= 1;
                if let Outcome::Faulty(shown) = outcome {
                    self.module_offset = Some(module.range.start);
                    let prediction = predict_modules(&binary, platform)(module);
                    self.expected =
                        ExpectedRefusal::new(&shown.fault, prediction, *platform, untried);
                    return Ok((candidate, shown));
                }
            }
        }
        let damage =
            binary.errors.first().map(|error| format!(", but a part could not be read: {error}"));
        let tried = count(suspects.len(), "module");
        Err(Ending::NoFault {
            instead: format!("{tried} for this GPU showed no fault{}", damage.unwrap_or_default()),
        })
    }

    fn shrink(&mut self, input: &Input, mode: &Mode, search: &mut Search) -> Result<(), Ending> {
        if matches!(mode, Mode::UserTest) {
            self.test_takes_anything = search.has_the_fault(&Candidate::new([]))?;
        }
        if matches!(mode, Mode::UserTest) && !input.is_an_image {
            let binary = Binary::read(&input.bytes);
            let modules = input::all_modules(&binary);
            let each = modules.iter().map(|module| Some(Candidate::new(binary.bytes_of(module))));
            self.module_offset = search.take_first(each)?.map(|index| modules[index].range.start);
        }
        if matches!(mode, Mode::Driver { is_about_time: true, .. })
            && !search.has_the_fault(&search.current.clone())?
        {
            return Err(Ending::BarelySlow);
        }
        images::shrink(search, &mut |image| {
            let names = kernel_names(image, None).into_iter().take(MAX_KERNELS_NAMED);
            self.kernels = names.map(|name| short_kernel_name(name.as_bytes())).collect();
        })
    }
}
