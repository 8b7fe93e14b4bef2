//! Columns that enter or leave a lasso together.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::column::find_name;
use crate::kernels::models::Group;
use crate::steps::prelude::*;

/// Something for each group: by its name, or in their order.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum PerGroup<T> {
    Named(IndexMap<String, T>),
    Listed(Vec<T>),
}

impl<T> PerGroup<T> {
    /// A listed one is named by its position, from 0.
    pub fn entries(&self) -> Vec<(String, &T)> {
        match self {
            Self::Named(all) => all.iter().map(|(name, one)| (name.clone(), one)).collect(),
            Self::Listed(all) => all.iter().enumerate().map(|(index, one)| (index.to_string(), one)).collect(),
        }
    }
}

pub fn singletons(columns: usize) -> Vec<Group> {
    (0..columns).map(|column| Group { columns: vec![column], weight: 1.0 }).collect()
}

/// The groups `given`, and then each other column alone. With none given, what one step made from one source is a
/// group, which has the source's name.
pub fn grouped(
    columns: &[Column],
    given: Option<&PerGroup<Vec<String>>>,
    weights: Option<&PerGroup<f64>>,
) -> Result<Vec<Group>> {
    let (mut named, mut taken) = (Vec::<(String, Vec<usize>)>::new(), vec![false; columns.len()]);
    for (group, members) in given.map(PerGroup::entries).unwrap_or_default() {
        let blame = |error: Error| error.in_option(&group).in_option("groups");
        let mut place = |name: &String| {
            let found = find_name(name, columns.iter().map(|column| column.name.as_str()));
            let place = found.map_err(|error| blame(error.context("among the candidates")))?;
            if std::mem::replace(&mut taken[place], true) {
                return Err(blame(Error::recipe(format!("`{name}` is in `groups` twice"))));
            }
            Ok(place)
        };
        let members = members.iter().map(&mut place).collect::<Result<_>>()?;
        named.push((group, members));
    }
    let mut others = IndexMap::<_, Vec<usize>>::new();
    for (place, column) in columns.iter().enumerate().filter(|(place, _)| !taken[*place]) {
        let origin = match &column.made_from[..] {
            [source] if given.is_none() => (source, column.touched_by.first()),
            _ => (&column.name, None),
        };
        others.entry(origin).or_default().push(place);
    }
    named.extend(others.into_iter().map(|((name, _), members)| (name.clone(), members)));

    let usual =
        |(_, columns): &(String, Vec<usize>)| Group { weight: (columns.len() as f64).sqrt(), columns: columns.clone() };
    let mut groups = named.iter().map(usual).collect_vec();
    let names = || named.iter().map(|(name, _)| name.as_str());
    match weights {
        Some(PerGroup::Named(weights)) => {
            for (name, &weight) in weights {
                let unknown = || format!("there is no group `{name}`{}", crate::error::nearest(name, names()));
                if !names().contains(&name.as_str()) {
                    return Err(Error::recipe(unknown()).in_option(name).in_option("weights"));
                }
                names().positions(|own| own == name).for_each(|group| groups[group].weight = weight);
            }
        }
        Some(PerGroup::Listed(weights)) => {
            let wanted = given.map_or(groups.len(), |given| given.entries().len());
            if weights.len() != wanted {
                let message = format!("there are {} `weights` for {wanted} groups", weights.len());
                return Err(Error::recipe(message).in_option("weights"));
            }
            groups.iter_mut().zip(weights).for_each(|(group, &weight)| group.weight = weight);
        }
        None => {}
    }
    groups.retain(|group| !group.columns.is_empty());
    Ok(groups)
}
