//! A comparison as blocks, items and gauges.

use indexmap::IndexMap;

use super::comparison::{Compared, Comparison};
use crate::gpu::Outcome;
use crate::report::parts::measurements::{Median, show_allocation_charts, subject};
use crate::report::{Cell, Fact, Gauge, Group, Item, Metric, Table, Tone, View};
use crate::stats::{Unit, Verdict};

const COMPARISONS: Group = Group { name: "comparisons", has_series: true, has_fixed_names: true };
const CHANGE: Metric = ("change_ratio", "A measurement over its baseline's, less one.");

impl Comparison {
    pub fn show(&self, view: &mut View) {
        view.heading(match self.environment_changes.is_empty() {
            true => "The environment is unchanged",
            false => "Changes in the environment",
        });
        view.facts(self.environment_changes.iter().map(|change| {
            let [old, new] =
                [&change.old, &change.new].map(|side| side.as_deref().unwrap_or("none"));
            Fact::new(change.what.to_string(), format!("{old} -> {new}"))
        }));
        show_allocation_charts(view, self.comparisons.iter().flat_map(medians));
        // What only the new run has comes last in the list, but belongs in its library's table.
        let mut tables: IndexMap<_, Vec<_>> = IndexMap::new();
        for compared in &self.comparisons {
            tables
                .entry((compared.device, compared.library.as_deref()))
                .or_default()
                .push(row(compared));
        }
        for ((device, library), rows) in tables {
            view.heading(subject(device, library));
            view.table(Table::new(["measurement", "old", "new", "change", "verdict"], rows));
        }
    }

    pub fn items(&self) -> Vec<Item> {
        self.comparisons.iter().map(item).collect()
    }

    pub fn gauges(&self) -> Vec<Gauge> {
        let gauge = |compared: &Compared| {
            let gauge = Gauge::new(CHANGE, compared.change?).label("name", &compared.quantity.name);
            Some(
                gauge
                    .label("device", compared.device)
                    .label_if_known("library", compared.library.as_ref()),
            )
        };
        self.comparisons.iter().filter_map(gauge).collect()
    }
}

fn medians(compared: &Compared) -> impl Iterator<Item = Median<'_>> {
    [(true, compared.old), (false, compared.new)].into_iter().filter_map(|(is_baseline, value)| {
        Some(Median {
            name: &compared.quantity.name,
            device: compared.device,
            is_baseline,
            value: value?,
        })
    })
}

fn row(compared: &Compared) -> [Cell; 5] {
    let is_memory = compared.quantity.unit == Unit::Bytes;
    let verdict = match compared.verdict {
        Verdict::Same => "same".into(),
        Verdict::Faster => Tone::Good.cell(if is_memory { "better" } else { "faster" }),
        Verdict::Slower => Tone::Bad.cell(if is_memory { "WORSE" } else { "SLOWER" }),
        Verdict::Noisy => Tone::Warning.cell("too noisy to tell"),
        Verdict::Missing if compared.failed => Tone::Bad.cell("FAILS NOW"),
        Verdict::Missing => Tone::Warning.cell("missing"),
    };
    let [old, new] = shown_medians(compared, "-").map(Cell::from);
    [
        compared.quantity.name.as_str().into(),
        old,
        new,
        compared.shown_change().unwrap_or_default().into(),
        verdict,
    ]
}

fn item(compared: &Compared) -> Item {
    let outcome = match compared.verdict {
        Verdict::Same | Verdict::Faster => Outcome::Pass,
        Verdict::Slower => Outcome::Fail,
        Verdict::Missing if compared.failed => Outcome::Fail,
        Verdict::Missing | Verdict::Noisy => Outcome::Skipped,
    };
    let [old, new] = shown_medians(compared, "nothing");
    let detail = format!("{}: {old} to {new}", compared.verdict);
    Item {
        device: Some(compared.device),
        subject: compared.library.clone(),
        ..Item::new(COMPARISONS, &compared.quantity.name, outcome, detail)
    }
}

fn shown_medians(compared: &Compared, absent: &str) -> [String; 2] {
    [compared.old, compared.new]
        .map(|side| side.map_or(absent.into(), |value| compared.quantity.unit.show(value)))
}
