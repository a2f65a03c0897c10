//! How a script ends its instance's life.

use super::mentions::Mention;
use super::outline::Outline;
use super::syntax::Expression;
use super::vocabulary::is_among;

const RELEASES: &str = "release release_or_free release_after";
const HOOKS: [&str; 2] = ["_on_spawned_from_pool", "_on_returned_to_pool"];

impl Outline {
    /// In doubt it does: an instance that is really freed misleads nobody.
    pub fn may_free_itself(&self) -> bool {
        self.mentions().iter().any(|it| it.may_be("queue_free") || (it.may_be("free") && it.is_bare()))
    }

    /// Whether it releases its own instance, or has a hook. In doubt it does not, and the first release tells.
    pub fn knows_the_pool(&self) -> bool {
        let is_of_itself = |mention: &Mention| match mention.arguments {
            Some([Expression::Call { method, .. }, ..]) => !self.declares(method) && method == "get_parent",
            Some([first, ..]) => *first == Expression::This || self.is_inherited(first, "owner"),
            _ => true,
        };
        HOOKS.iter().any(|hook| self.function(hook).is_some())
            || self.mentions().iter().any(|mention| self.is_a_release(mention) && is_of_itself(mention))
    }

    pub(super) fn is_a_release(&self, mention: &Mention) -> bool {
        is_among(RELEASES, mention.name) && self.is_inherited(mention.receiver, "SpawnBudget")
    }

    /// Whether it is that name of the engine's, or that global.
    pub(super) fn is_inherited(&self, expression: &Expression, name: &str) -> bool {
        expression.bare_name() == Some(name) && !self.declares(name)
    }
}
