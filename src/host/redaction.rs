//! Leaves user names, host names and serial numbers out of text that is to be shared.

use std::env;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Where text gives a name away, and what stands in for it.
static GIVEAWAYS: LazyLock<Vec<(Regex, Kind)>> = LazyLock::new(|| {
    let patterns = [
        // A letter or a short number groups homes; a long number is a user.
        (
            r"(?:/homes?\d*/(?:users/|\w/|\d{1,5}/)?|/[Uu]sers/|/u/|\\Users\\+)([\w.@\x80-\xff-]+)",
            Kind::User,
        ),
        // Below a Windows domain, unless it is already redacted.
        (r"/home/(?:USER/|[A-Z][A-Z\d.-]+/(\w[\w.-]*))", Kind::User),
        (r#"\\Users\\+([^\\/:"\r\n]{1,40})\\"#, Kind::User),
        (r"([a-z_][\w.-]*)@[\w.-]+(?::[~/]| [^\s\]]+\][$#])", Kind::User),
        (r"([\w.-]+):\d+:\d+ \[\d+\] .{0,60}NCCL", Kind::Host),
        (r"\d\d:\d\d:\d\d[\d.:+Z-]* ([a-z][\w.-]*) (?:kernel|[\w.@/-]+\[\d+\]): ", Kind::Host),
        (r"Linux ([\w.-]+) \d+\.\d+\.\d+\S* #\d", Kind::Host),
        (r"error: ([\w.-]+): tasks? \d", Kind::Host),
        (r"[\w.-]@([\w.-]+)(?::[~/]| [^\s\]]+\][$#])", Kind::Host),
        (r"(?:hostname|for host|on this host) ?[:(] ?([\w.-]*\w)", Kind::Host),
        (r"(?:GPU|MIG)-([[:xdigit:]]{6,8}(?:-[[:xdigit:]]+)*)", Kind::Serial),
        (r"Serial Number *: *(\d{6,})", Kind::Serial),
    ];
    patterns
        .into_iter()
        .filter_map(|(pattern, kind)| Some((Regex::new(&format!("(?-u){pattern}")).ok()?, kind)))
        .collect()
});

/// Bounds the work, whatever a log holds.
const MOST_NAMES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    User,
    Host,
    Serial,
}

/// What to look for, the longest first, and what to put in its place.
pub struct Redaction(Vec<(String, String)>);

impl Redaction {
    pub const HOST: &str = "HOST";

    /// Of those hosts, and of the user who is running this.
    pub fn new<'a>(hosts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut redaction = Self(Vec::new());
        let home = env::var("HOME").unwrap_or_default();
        let home = home.trim_end_matches('/');
        redaction.add(home, "$HOME");
        for host in hosts {
            [host, host.split('.').next().unwrap_or(host)]
                .iter()
                .for_each(|name| redaction.add(name, Self::HOST));
        }
        let users =
            ["USER", "LOGNAME", "SUDO_USER"].into_iter().filter_map(|name| env::var(name).ok());
        users
            .chain(home.rsplit('/').next().map(Into::into))
            .for_each(|user| redaction.add(&user, "${USER}"));
        redaction
    }

    /// Adds the names that a home folder, a prompt or a log line gives away.
    pub fn learn_from(&mut self, text: &str) {
        for (pattern, kind) in GIVEAWAYS.iter() {
            for name in pattern.captures_iter(text.as_bytes()).filter_map(|found| found.get(1)) {
                let serials =
                    self.0.iter().filter(|(_, stand_in)| stand_in.starts_with("REDACTED")).count();
                let stand_in = match kind {
                    Kind::User => "USER".into(),
                    Kind::Host => Self::HOST.into(),
                    // Numbered, so that two GPUs stay two.
                    Kind::Serial => format!("REDACTED-{serials}"),
                };
                self.add(&String::from_utf8_lossy(name.as_bytes()), &stand_in);
            }
        }
    }

    pub fn apply(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.into(), |text: String, (name, stand_in)| replace_word(&text, name, stand_in))
    }

    fn add(&mut self, name: &str, stand_in: &str) {
        // A short number would be found in every version.
        let is_a_name = name.len() > 5 || name.contains(char::is_alphabetic);
        if is_a_name
            && self.0.len() < MOST_NAMES
            && !["USER", Self::HOST].contains(&name)
            && self.0.iter().all(|(known, _)| known != name)
        {
            self.0.push((name.into(), stand_in.into()));
            self.0.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        }
    }
}

/// A user called `cu` must not take letters out of `cuda`.
fn replace_word(text: &str, word: &str, stand_in: &str) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            result.extend([&text[done..start], stand_in]);
            done = end;
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_learnt_and_replaced_whole() {
        let text = r"cu@n-1:~$ /home/a.b/x /tmp/a.b-1 /usr/cuda C:\Users\Zoë\y /home/users/d hostname: n-2 GPU-0123abcd-01-ef";
        let mut redaction = Redaction(Vec::new());
        redaction.learn_from(text);
        assert_eq!(
            redaction.apply(text),
            r"USER@HOST:~$ /home/USER/x /tmp/USER-1 /usr/cuda C:\Users\USER\y /home/users/USER hostname: HOST GPU-REDACTED-0"
        );
    }

    #[test]
    fn each_kind_of_home_and_system_log_gives_its_name_away() {
        let cases = [
            ("/home/CORP/wren/venv", "/home/USER/USER/venv"),
            ("/home/USER/venv", "/home/USER/venv"),
            ("/global/homes/w/wren/a /scratch/wren", "/global/homes/w/USER/a /scratch/USER"),
            ("/home1/04512/wren/a", "/home1/04512/USER/a"),
            ("/home/202312/venv", "/home/USER/venv"),
            ("/u/wren/a", "/u/USER/a"),
            (r"C:\Users\Wren Lark\x.py", r"C:\Users\USER\x.py"),
            (
                "2025-10-13T10:00:01.12+00:00 n7 kernel: Xid",
                "2025-10-13T10:00:01.12+00:00 HOST kernel: Xid",
            ),
            ("Oct 13 10:00:01 n7 python[8]: n7", "Oct 13 10:00:01 HOST python[8]: HOST"),
            ("10:00:01 ERROR worker[8]: no", "10:00:01 ERROR worker[8]: no"),
            ("Linux n7 5.15.0-91-generic #101", "Linux HOST 5.15.0-91-generic #101"),
        ];
        for (text, redacted) in cases {
            let mut redaction = Redaction(Vec::new());
            redaction.learn_from(text);
            assert_eq!(redaction.apply(text), redacted);
        }
    }
}
