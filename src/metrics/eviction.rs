//! Whether the server may evict limiter keys, each of which then starts with a full quota.

#[derive(Debug, Default)]
pub struct EvictionWatch {
    /// The server's `maxmemory` and policy, if they let it evict.
    setting: Option<(u64, String)>,
}

impl EvictionWatch {
    pub fn can_evict(&self) -> bool {
        self.setting.is_some()
    }

    /// Returns a warning if the setting has changed and evicts.
    pub fn observe(&mut self, maxmemory: u64, policy: String) -> Option<String> {
        let setting = (maxmemory > 0 && policy != "noeviction").then_some((maxmemory, policy));
        if setting == self.setting {
            return None;
        }
        self.setting = setting;
        self.setting.as_ref().map(|(maxmemory, policy)| {
            format!(
                "limits can be evicted: maxmemory is {maxmemory} and maxmemory-policy is {policy}. \
                 An evicted key starts with a full quota and no ban; noeviction prevents that"
            )
        })
    }
}
