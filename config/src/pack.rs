//! Packs: settings and traits for one platform, kept as data under `plugin/packs/`.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pack {
    Salesforce,
}

macro_rules! salesforce {
    ($file:literal) => {
        include_str!(concat!("../../plugin/packs/salesforce/", $file))
    };
}

impl Pack {
    /// The pack's layer of the config.
    pub(crate) fn config(self) -> &'static str {
        match self {
            Self::Salesforce => salesforce!("pack.json"),
        }
    }

    /// The pack's traits for `all` or for one role.
    pub(crate) fn traits(self, role: &str) -> Option<&'static str> {
        match (self, role) {
            (Self::Salesforce, "all") => Some(salesforce!("traits/all.md")),
            (Self::Salesforce, "security") => Some(salesforce!("traits/security.md")),
            (Self::Salesforce, "tester") => Some(salesforce!("traits/tester.md")),
            (Self::Salesforce, _) => None,
        }
    }
}
