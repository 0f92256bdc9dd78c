//! Chooses which adapters to open.

use std::{cmp::Reverse, fmt, str::FromStr};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Adapter, AdapterKind,
    adapter::{describe_missing_drivers, no_gpu},
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every real GPU that is not [hidden](Adapter::hidden) or, with none, two software devices
    /// that share the cores.
    #[default]
    Auto,
    /// Every GPU that is not hidden, with any software device.
    All,
    /// The first is the primary. An index that is repeated is opened again.
    Indices(Vec<usize>),
    /// That many software devices of one thread each.
    Software(usize),
}

impl Selection {
    pub const MAX_GPUS: usize = 64;

    /// The adapters to open, with the primary first.
    pub fn choose<'a>(&self, adapters: &'a [Adapter]) -> Result<Vec<&'a Adapter>> {
        let mut usable: Vec<_> = adapters.iter().filter(|a| Self::flaw(a).is_none()).collect();
        usable.sort_by_key(|adapter| (adapter.kind, Reverse(adapter.memory)));
        let software = usable.iter().copied().find(|adapter| adapter.kind == AdapterKind::Cpu);
        match self {
            Self::Indices(indices) => return indices.iter().map(|&i| named(adapters, i)).collect(),
            Self::Software(count) => {
                let missing = "there is no software device; install lavapipe (on Debian and \
                               Ubuntu: apt install mesa-vulkan-drivers)";
                return Ok(vec![software.context(missing)?; *count]);
            }
            Self::Auto => {
                usable.retain(|adapter| adapter.kind != AdapterKind::Cpu);
                if let (true, Some(software)) = (usable.is_empty(), software) {
                    usable = vec![software; 2];
                }
            }
            Self::All => {}
        }
        let is_any_hidden = adapters.iter().any(|adapter| adapter.hidden.is_some());
        let advice = if is_any_hidden {
            "ask for a GPU, or install lavapipe to draw on the CPU"
        } else {
            "update the driver"
        };
        ensure!(
            !usable.is_empty(),
            no_gpu(
                &format!("no GPU can be used: {}; {advice}", flaws(adapters).join(", ")),
                adapters
            )
        );
        Ok(usable)
    }

    /// What the user may not expect of the `chosen` adapters: that a named one is hidden, or that
    /// the CPU draws although the machine has a card.
    pub fn warnings(&self, adapters: &[Adapter], chosen: &[&Adapter]) -> Vec<String> {
        let is_on_cpu = chosen.iter().all(|adapter| adapter.kind == AdapterKind::Cpu);
        if is_on_cpu && matches!(self, Self::Auto | Self::All) {
            let causes = [flaws(adapters), describe_missing_drivers(adapters)].concat();
            let warning = format!("drawing on the CPU, because {}", causes.join("; "));
            return Vec::from_iter((!causes.is_empty()).then_some(warning));
        }
        let named = adapters.iter().filter(|it| chosen.iter().any(|other| other.index == it.index));
        named
            .filter_map(|it| {
                Some(format!("{it} {}, but Options::gpus names it", it.hidden.as_ref()?))
            })
            .collect()
    }

    /// Why an adapter that was not chosen is left out.
    pub fn reason_to_omit(&self, adapter: &Adapter) -> String {
        Self::flaw(adapter).unwrap_or_else(|| match self {
            Self::Auto => "is a software device, and would slow the others".to_owned(),
            _ => format!("is not in Options::gpus {self}"),
        })
    }

    /// Threads for each of `count` software devices.
    pub fn software_threads(&self, count: usize) -> usize {
        match self {
            Self::Software(_) => 1,
            _ => {
                (std::thread::available_parallelism().map_or(1, usize::from) / count.max(1)).max(1)
            }
        }
    }

    /// Why an adapter is used only if it is named, or not at all.
    pub fn flaw(adapter: &Adapter) -> Option<String> {
        let twin = adapter.same_card_as.map(|index| format!("is GPU {index} under another driver"));
        adapter.hidden.clone().or(adapter.lacks.map(|what| format!("lacks {what}"))).or(twin)
    }
}

fn flaws(adapters: &[Adapter]) -> Vec<String> {
    adapters.iter().filter_map(|it| Some(format!("{it} {}", Selection::flaw(it)?))).collect()
}

fn named(adapters: &[Adapter], index: usize) -> Result<&Adapter> {
    let Some(adapter) = adapters.get(index) else {
        let last = adapters.len() - 1;
        bail!("there is no GPU {index}: the last is GPU {last}; `splitframe gpus` lists them");
    };
    if let Some(what) = adapter.lacks {
        bail!("{adapter} lacks {what}; update its driver, or leave it out of Options::gpus");
    }
    Ok(adapter)
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fits = |count: &usize| (1..=Self::MAX_GPUS).contains(count);
        let parsed = match (text, text.strip_prefix("software:")) {
            ("auto", _) => Some(Self::Auto),
            ("all", _) => Some(Self::All),
            (_, Some(count)) => count.parse().ok().filter(fits).map(Self::Software),
            _ => {
                let indices: Option<Vec<_>> =
                    text.split(',').map(|i| i.trim().parse().ok()).collect();
                indices.filter(|indices| fits(&indices.len())).map(Self::Indices)
            }
        };
        parsed.ok_or_else(|| {
            let most = Self::MAX_GPUS;
            format!(
                "expected auto, all, indices such as 0,1, or software:N with N from 1 to {most}"
            )
        })
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::All => f.write_str("all"),
            Self::Software(count) => write!(f, "software:{count}"),
            Self::Indices(indices) => {
                f.write_str(&indices.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_reads_back_as_written() {
        for text in ["auto", "all", "0", "2,0,0", "software:8"] {
            assert_eq!(text.parse::<Selection>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn malformed_forms_are_refused() {
        for text in ["", "0,", "-1", "software:0", "software:65", "software", "gpu0"] {
            assert!(text.parse::<Selection>().is_err(), "{text}");
        }
    }
}
