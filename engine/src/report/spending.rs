//! Cost, tokens and time, summed by role, and the models that each role ran on.

use indexmap::IndexMap;
use serde::Serialize;

use crate::agent::Usage;
use crate::models::RanOn;
use crate::pipeline::Setup;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Spent {
    pub cost_usd: f64,
    /// With those read from and written to the cache.
    pub tokens_in: u64,
    pub tokens_out: u64,
    /// The agents' time. Those that ran side by side each count.
    pub seconds: f64,
}

impl Spent {
    pub(super) fn add(&mut self, usage: &Usage) {
        self.cost_usd += usage.cost_usd;
        self.tokens_in += usage.tokens_in();
        self.tokens_out += usage.output_tokens;
        self.seconds += usage.seconds;
    }
}

#[derive(Debug, Serialize)]
pub struct RoleSpending {
    pub role: String,
    /// The rounds that it worked in, over all stories.
    pub rounds: usize,
    #[serde(flatten)]
    pub spent: Spent,
}

#[derive(Debug, Serialize)]
pub struct ModelUse {
    pub role: String,
    #[serde(flatten)]
    pub ran_on: RanOn,
    pub stages: usize,
}

#[derive(Default)]
pub(super) struct Spending {
    total: Spent,
    roles: IndexMap<String, Role>,
}

#[derive(Default)]
struct Role {
    /// Its place in the pipeline.
    position: Option<usize>,
    spent: Spent,
    rounds: std::collections::HashSet<(String, u32)>,
    stages_by_model: IndexMap<RanOn, usize>,
}

impl Spending {
    pub fn add(&mut self, setup: &Setup, name: &str, round: u32, usage: &Usage) {
        self.total.add(usage);
        let role = self.roles.entry(name.into()).or_default();
        role.position = setup.config.roles.all().position(|role| role.name == name);
        role.spent.add(usage);
        role.rounds.insert((setup.story.id.clone(), round));
        if let Some(ran_on) = RanOn::of(&setup.config, name, usage) {
            *role.stages_by_model.entry(ran_on).or_default() += 1;
        }
    }

    pub fn finish(mut self) -> (Spent, Vec<RoleSpending>, Vec<ModelUse>) {
        self.roles.sort_by_key(|_, role| role.position);
        let (mut roles, mut models) = (Vec::new(), Vec::new());
        for (role, Role { spent, rounds, stages_by_model, .. }) in self.roles {
            let used = |(ran_on, stages)| ModelUse { role: role.clone(), ran_on, stages };
            models.extend(stages_by_model.into_iter().map(used));
            roles.push(RoleSpending { role, rounds: rounds.len(), spent });
        }
        (self.total, roles, models)
    }
}
