"""The models, each a frozen configuration that `b2p.fit` trains. A line here registers one."""

from b2p.models.association import Association as Association
from b2p.models.auto.auto import Auto as Auto
from b2p.models.bias import Bias as Bias
from b2p.models.bootstrapped import B2P as B2P
from b2p.models.content import Content as Content
from b2p.models.creation import DEFAULT as DEFAULT
from b2p.models.creation import create as create
from b2p.models.ease import EASE as EASE
from b2p.models.factors import ALS as ALS
from b2p.models.factors import BPR as BPR
from b2p.models.factors import SVD as SVD
from b2p.models.factors import FunkSVD as FunkSVD
from b2p.models.factors import ImplicitALS as ImplicitALS
from b2p.models.item_knn import HybridKNN as HybridKNN
from b2p.models.item_knn import ItemKNN as ItemKNN
from b2p.models.model import MODELS as MODELS
from b2p.models.model import Model as Model
from b2p.models.mult_vae import MultVAE as MultVAE
from b2p.models.personalized_popularity import TwoP as TwoP
from b2p.models.popularity import Popularity as Popularity
from b2p.models.random_walks import P3Alpha as P3Alpha
from b2p.models.random_walks import RP3Beta as RP3Beta
from b2p.models.stratum_popularity import StratumPopularity as StratumPopularity
from b2p.models.trending import Trending as Trending
from b2p.models.user_knn import UserKNN as UserKNN
