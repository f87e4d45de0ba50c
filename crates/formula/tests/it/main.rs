mod matrices;
mod text;
