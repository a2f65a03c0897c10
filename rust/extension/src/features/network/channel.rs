//! One synchronizer's running state.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::prelude::*;
use spawn_budget_core::wire::{Body, Interest, Receiver, Sender, VERSION, Wish, write_packet};

use super::MOST_WAITING;
use super::hubs::Address;
use super::traffic::Traffic;
use crate::classes::find_part;
use crate::engine::{NodeRef, StateCell, in_tree, messages, muted, scene_tree};
use crate::persistence::Memories;
use crate::sharing::{Mirror, PeerView, Role, Shared};
use crate::space::{Spatial, ViewerReader};
use crate::spawner::{Feature, Spawner};

const TURNS_PER_SECOND: u64 = 20;
/// A peer that has said nothing for so long has to start afresh.
const SECONDS_TO_FORGET: f64 = 60.0;

thread_local! {
    /// Tokens and epochs, which only have to grow.
    static STARTS: Cell<u32> = const { Cell::new(0) };
}

/// The node's properties.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub bytes_per_second: f32,
    pub interest_distance: f32,
}

/// What a role holds for. With another peer object or authority, all start afresh.
#[derive(Clone, Copy, Default, PartialEq)]
struct Connection {
    role: Role,
    peer_object: Option<InstanceId>,
    authority: i32,
    is_connected: bool,
}

/// The authority's link to one peer.
struct Session {
    sender: Sender,
    view: Box<dyn PeerView>,
    heard_at: f64,
}

/// A peer's link to the authority. It has a mirror from the first answer on.
struct Subscription {
    receiver: Receiver,
    mirror: Option<Box<dyn Mirror>>,
}

pub struct Channel {
    pub limits: Cell<Limits>,
    pub sent: StateCell<Traffic>,
    pub received: StateCell<Traffic>,
    node: NodeRef<Node>,
    parent: Spatial,
    shared: Rc<dyn Shared>,
    is_closed: Cell<bool>,
    connection: Cell<Connection>,
    address: Cell<Option<Address>>,
    /// By peer: each a body, or the other version that it has.
    waiting: StateCell<BTreeMap<i32, Vec<Result<Body, u8>>>>,
    sessions: StateCell<BTreeMap<i32, Session>>,
    subscription: StateCell<Option<Subscription>>,
}

impl Channel {
    pub fn new(node: NodeRef<Node>, parent: Spatial, shared: Rc<dyn Shared>) -> Self {
        let (limits, sent, received, is_closed, connection, address, waiting, sessions, subscription) =
            Default::default();
        Self {
            limits,
            sent,
            received,
            node,
            parent,
            shared,
            is_closed,
            connection,
            address,
            waiting,
            sessions,
            subscription,
        }
    }

    pub fn is_open(&self) -> bool {
        !self.is_closed.get()
    }

    pub fn is_at(&self, hub: InstanceId, key: u64) -> bool {
        self.address.get() == Some(Address { hub, key })
    }

    pub fn note_packet(&self, peer: i32, body: Result<Body, u8>, length: usize) {
        let Connection { role, authority, .. } = self.connection.get();
        let is_a_wish = matches!(body, Ok(Body::Wish(_) | Body::Farewell(_)));
        let is_heard = match role {
            Role::Authority => is_a_wish || body.is_err(),
            Role::Peer => peer == authority && !is_a_wish,
            Role::Alone => false,
        };
        if !is_heard {
            return;
        }
        self.received.borrow_mut().add(length);
        let mut waiting = self.waiting.borrow_mut();
        let of_the_peer = waiting.entry(peer).or_default();
        // A wish says all that earlier ones did.
        if of_the_peer.len() < if role == Role::Peer { MOST_WAITING } else { 8 } {
            of_the_peer.push(body);
        }
    }

    /// It adds no node, so it works while the tree is busy.
    pub fn follow_role(&self, spawner: &Spawner) {
        let now = self.node.get().and_then(|node| in_tree(&node)).map(|node| connection_of(&node)).unwrap_or_default();
        let before = self.connection.replace(now);
        if before == now {
            return;
        }
        self.address.set(None);
        self.drop_links();
        if before.role != now.role {
            self.set_role(spawner, now.role);
        }
    }

    pub fn follow_connection(&self, spawner: &Spawner) {
        self.follow_role(spawner);
        let Connection { role, is_connected, .. } = self.connection.get();
        let has_a_hub = self.address.get().is_some_and(|address| address.hub.lookup_validity());
        let (true, false, Some(node)) = (is_connected, has_a_hub, self.node.get()) else { return };
        self.address.set(Address::of(&node));
        if let (Role::Peer, Some(Address { key, .. })) = (role, self.address.get()) {
            let receiver = Receiver::new(key, self.shared.subject(), next_start());
            self.subscription.replace(Some(Subscription { receiver, mirror: None }));
        }
    }

    pub fn close(&self, spawner: &Spawner) {
        self.is_closed.set(true);
        let farewell = self.subscription.borrow().as_ref().map(|it| it.receiver.farewell());
        if let Some((address, farewell)) = self.address.get().zip(farewell)
            && self.peers().contains(&self.connection.get().authority)
        {
            address.send(self.connection.get().authority, &farewell);
        }
        self.drop_links();
        self.set_role(spawner, Role::Alone);
    }

    pub fn receive(&self, spawner: &Spawner, seconds: f64) {
        for (peer, bodies) in self.waiting.take() {
            for body in bodies {
                self.read(spawner, peer, body);
            }
        }
        self.with_subscription(|subscription| {
            if let Some(mirror) = &mut subscription.mirror {
                mirror.tick(spawner, seconds);
            }
        });
    }

    pub fn send(&self, spawner: &Spawner, tick: u64, ticks_per_second: u64) {
        let seconds = 1.0 / ticks_per_second as f64;
        let Connection { role, authority, .. } = self.connection.get();
        if role == Role::Authority {
            self.shared.gather(spawner);
            self.send_updates(spawner, tick, ticks_per_second);
        }
        self.with_subscription(|Subscription { receiver, mirror }| {
            let is_eager = mirror.as_ref().is_some_and(|mirror| mirror.is_waiting());
            if let Some(wish) =
                receiver.wish(seconds, is_eager, || mirror.as_ref().map(|it| it.request()).unwrap_or_default())
                && self.peers().contains(&authority)
            {
                self.transmit(authority, &wish, wish.len());
            }
        });
        self.sent.borrow_mut().end_tick(ticks_per_second);
        self.received.borrow_mut().end_tick(ticks_per_second);
    }

    fn set_role(&self, spawner: &Spawner, role: Role) {
        if let Some((memories, parent)) = find_part::<Feature<Memories>>().zip(self.parent.node()) {
            if role == Role::Peer {
                memories.add_guest(spawner, parent.instance_id());
            } else {
                memories.remove_guest(parent.instance_id());
            }
        }
        self.shared.clone().set_role(spawner, role);
    }

    fn send_updates(&self, spawner: &Spawner, tick: u64, ticks_per_second: u64) {
        let mut sessions = self.sessions.take();
        if sessions.is_empty() {
            return;
        }
        let (peers, limits) = (self.peers(), self.limits.get());
        sessions.retain(|peer, Session { sender, heard_at, .. }| {
            peers.contains(peer) && !sender.is_overrun() && sender.now() - *heard_at < SECONDS_TO_FORGET
        });
        let viewers = self.viewers();
        let ticks_per_turn = (ticks_per_second / TURNS_PER_SECOND).max(1);
        for ((peer, Session { sender, view, .. }), place) in sessions.iter_mut().zip(0..) {
            let own_viewers = viewers.iter().filter(|(owner, _)| owner == peer).map(|(_, position)| *position);
            let interest = Interest { viewers: own_viewers.collect(), distance: limits.interest_distance };
            sender.advance(1.0 / ticks_per_second as f64, limits.bytes_per_second);
            // The peers take turns, so that no tick has to look for all.
            view.write(spawner, &interest, sender, (tick + place).is_multiple_of(ticks_per_turn));
            for (packet, cost) in sender.flush() {
                self.transmit(*peer, &packet, cost);
            }
        }
        if self.is_open() {
            self.sessions.replace(sessions);
        }
    }

    fn read(&self, spawner: &Spawner, peer: i32, body: Result<Body, u8>) {
        match body {
            Ok(Body::Wish(wish)) if wish.subject == self.shared.subject() => self.read_wish(peer, &wish),
            Ok(Body::Farewell(token)) => {
                let mut sessions = self.sessions.take();
                sessions.retain(|other, session| *other != peer || session.sender.token() != token);
                self.sessions.replace(sessions);
            }
            Ok(Body::Update(update)) => self.with_subscription(|Subscription { receiver, mirror }| {
                let Some(delivery) = receiver.accept(update) else { return };
                if delivery.is_a_new_start {
                    *mirror = None;
                    *mirror = Some(self.shared.clone().new_mirror(spawner));
                }
                if let Some(mirror) = mirror {
                    mirror.read(spawner, &delivery);
                }
            }),
            Ok(Body::Wish(_) | Body::Mismatch) => {
                self.refuse(peer, "its parent is of another class on another peer. Give all the same level");
            }
            Err(_) => {
                self.refuse(
                    peer,
                    &format!("another peer's version of the protocol is not {VERSION}. Give all the same SpawnBudget"),
                );
            }
        }
    }

    fn read_wish(&self, peer: i32, wish: &Wish) {
        let Some(Address { key, .. }) = self.address.get() else { return };
        let mut sessions = self.sessions.take();
        if sessions.get(&peer).is_none_or(|session| session.sender.token() < wish.token) {
            sessions.remove(&peer);
            let sender = Sender::new(key, wish.token, next_start());
            sessions.insert(peer, Session { sender, view: self.shared.clone().new_view(), heard_at: 0.0 });
        }
        if let Some(Session { sender, view, heard_at }) =
            sessions.get_mut(&peer).filter(|it| it.sender.token() == wish.token)
        {
            *heard_at = sender.now();
            sender.confirm(wish);
            if wish.epoch == sender.epoch() {
                view.hear(peer, &wish.request, sender);
            }
        }
        self.sessions.replace(sessions);
    }

    /// Both ends say so.
    fn refuse(&self, peer: i32, problem: &str) {
        if let Some(node) = self.node.get() {
            messages::warn(format!("{}: nothing is shared with a peer, because {problem}.", messages::describe(&node)));
        }
        if let (Role::Authority, Some(Address { key, .. })) = (self.connection.get().role, self.address.get())
            && self.peers().contains(&peer)
        {
            let packet = write_packet(key, &Body::Mismatch);
            self.transmit(peer, &packet, packet.len());
        }
    }

    fn transmit(&self, peer: i32, packet: &[u8], cost: usize) {
        if let Some(address) = self.address.get() {
            self.sent.borrow_mut().add(cost);
            // A peer that is just leaving, or whose buffer is full, only loses the packet.
            muted(|| address.send(peer, packet));
        }
    }

    /// It is taken out meanwhile, because a mirror runs user code.
    fn with_subscription(&self, act: impl FnOnce(&mut Subscription)) {
        let Some(mut subscription) = self.subscription.take() else { return };
        act(&mut subscription);
        if self.is_open() {
            self.subscription.replace(Some(subscription));
        }
    }

    fn drop_links(&self) {
        self.waiting.take();
        self.sessions.take();
        self.subscription.take();
    }

    /// None once the connection has been closed.
    fn peers(&self) -> Vec<i32> {
        let node = self.node.get().and_then(|node| in_tree(&node)).filter(|node| connection_of(node).is_connected);
        node.and_then(|node| node.get_multiplayer()).map(|api| api.get_peers().to_vec()).unwrap_or_default()
    }

    /// Those in its parent's world, each with its authority.
    fn viewers(&self) -> Vec<(i32, glam::Vec3)> {
        let Some(((tree, own), node)) = scene_tree().zip(self.parent.place()).zip(self.node.get()) else {
            return Vec::new();
        };
        let api = node.get_multiplayer();
        let read = |viewer: Gd<Node>| {
            let place = self.parent.dimension().spatial(&viewer)?.place()?;
            (place.world == own.world && viewer.get_multiplayer() == api)
                .then(|| (viewer.get_multiplayer_authority(), place.position))
        };
        tree.get_nodes_in_group(ViewerReader::group()).iter_shared().filter_map(read).collect()
    }
}

fn connection_of(node: &Node) -> Connection {
    let peer = node.get_multiplayer().and_then(|api| api.get_multiplayer_peer());
    let Some(peer) = peer.filter(|peer| !peer.is_class("OfflineMultiplayerPeer")) else { return Connection::default() };
    let (status, authority) = (peer.get_connection_status(), node.get_multiplayer_authority());
    // As for a source, one that has been closed is no authority.
    let is_authority = status != ConnectionStatus::DISCONNECTED && peer.get_unique_id() == authority;
    Connection {
        role: if is_authority { Role::Authority } else { Role::Peer },
        peer_object: Some(peer.instance_id()),
        authority,
        is_connected: status == ConnectionStatus::CONNECTED,
    }
}

fn next_start() -> u32 {
    STARTS.set(STARTS.get() + 1);
    STARTS.get()
}
