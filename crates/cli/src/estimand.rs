//! What `predict`, `effects` and `plot effect` share: what to find in each row.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mixwell::Result;
use mixwell::prediction::{Estimand, Groups};

#[derive(clap::Args)]
pub struct EstimandArgs {
    /// What to predict, if the model observes several things
    #[arg(long, value_name = "NAME")]
    response: Option<String>,
    /// A parameter of the family, such as sigma, or any expression of the model's names
    #[arg(long, value_name = "NAME")]
    parameter: Option<String>,
    /// link gives the linear predictor
    #[arg(long, value_parser = ["response", "link"], default_value = "response")]
    scale: String,
    /// Group effects: at zero, each row's own, or fresh [default: fitted to predict, none for effects]
    #[arg(long, value_parser = PossibleValuesParser::new(["none", "fitted", "new"]).try_map(|name| name.parse::<Groups>()))]
    groups: Option<Groups>,
}

impl EstimandArgs {
    /// What was asked for.
    pub fn get(&self) -> Estimand<'_> {
        Estimand {
            response: self.response.as_deref(),
            parameter: self.parameter.as_deref(),
            link: self.scale == "link",
            groups: self.groups,
        }
    }
}

#[derive(clap::Args)]
pub struct SettingArgs {
    /// Values to give columns, such as "age=70", "age=50,70, sex=F", "age=mean" or "dose=0:10:2.5"
    #[arg(long, value_name = "COLUMN=VALUES")]
    at: Vec<String>,
}

impl SettingArgs {
    /// Each column, with its values.
    pub fn get(&self) -> Result<Vec<(String, Vec<String>)>> {
        let each = self.at.iter().map(|text| mixwell::effects::settings(text));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }
}
