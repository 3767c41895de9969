//! Kubernetes objects, Ignition, `data:` URLs and the release table.

pub mod caveat;
pub mod controller_config;
pub mod data_url;
pub mod duration;
pub mod gates;
pub mod ignition;
pub mod infrastructure;
pub mod install_config;
pub mod kind;
pub mod limits;
pub mod mirrors;
pub mod names;
pub mod object;
pub mod paths;
pub mod pool;
pub mod proxy;
pub mod quantity;
pub mod release;
pub mod served;
pub mod spelling;
pub mod status;
pub mod target;
pub mod tls;
pub mod tree;
pub mod well_known_objects;
pub mod words;
